#nullable enable

using System;

namespace Shichen
{
    /// <summary>Tries each address in turn, backs off when all have failed, and tells the game how that stands.</summary>
    internal sealed class Failover
    {
        private const long FirstBackoff = 200 * Nanos.Millisecond;
        private const long LongestBackoff = 5 * Nanos.Second;

        private readonly Shared shared;
        private readonly Endpoint[] endpoints;
        private readonly Jitter jitter = new();
        private int index;

        // The monotonic time at which this address's turn began.
        private long started = Nanos.Monotonic();
        private long backoff = FirstBackoff;

        // In this round.
        private int failures;
        private Connection? verdict;

        public Failover(Shared shared, Endpoint[] endpoints)
        {
            this.shared = shared;
            this.endpoints = endpoints;
        }

        public Endpoint Current => endpoints[index];

        public void NoteContact() => shared.SetConnection(new Connection(ConnectionState.Connected, Current.Address, ""));

        /// <summary>Moves on to the next address, and returns the monotonic time at which to try it.</summary>
        public long NoteFailure(Exception failure)
        {
            // A daemon that accepts us and drops us at once must not be hammered.
            var wasConnected = shared.Connection.State == ConnectionState.Connected;
            if (wasConnected && Nanos.Monotonic() - started > backoff)
            {
                backoff = FirstBackoff;
                failures = 0;
            }

            // Within a round, one daemon's refusal says more than another's silence.
            var keepsRefusal = !wasConnected && failures > 0 && verdict?.State == ConnectionState.Refused;
            verdict = keepsRefusal ? verdict! : StateAfter(failure);
            failures = (failures + 1) % endpoints.Length;
            index = (index + 1) % endpoints.Length;
            var isRoundOver = failures == 0;
            if (wasConnected || isRoundOver)
            {
                shared.SetConnection(verdict);
            }

            started = jitter.Within(isRoundOver ? backoff : 0);
            backoff = isRoundOver ? Math.Min(LongestBackoff, backoff * 2) : backoff;
            return started;
        }

        private Connection StateAfter(Exception failure)
        {
            var state = (failure as StatusException)?.State ?? ConnectionState.Disconnected;
            return new Connection(state, Current.Address, RootCause.Of(failure).Message);
        }
    }
}
