#nullable enable

using System;
using System.Threading;

namespace Shichen
{
    /// <summary>Makes the round trips to one daemon. Those of a series share a connection, and none is held at rest.</summary>
    internal sealed class RoundTripCaller : IDisposable
    {
        private readonly Channel channel;
        private readonly Shared shared;
        private readonly Jitter jitter = new();

        public RoundTripCaller(Endpoint endpoint, Shared shared, CancellationToken stop)
        {
            channel = new Channel(endpoint, stop);
            this.shared = shared;
        }

        /// <summary>The monotonic time of the series' next round trip. At rest it never comes.</summary>
        public long NextTurn { get; private set; }

        public bool IsDue => Gap == 0 || Nanos.Monotonic() >= NextTurn;

        private long? Gap => shared.Tracker.RoundTripGap(shared.Clock.Now);

        /// <summary>Makes one round trip, and gives it to the tracker.</summary>
        public void Measure()
        {
            var (sent, response) = CallWithRetry();
            var (serverTime, stepId) = Responses.GetServerTime(response);
            shared.Update((tracker, now) => tracker.WithRoundTrip(sent, serverTime, stepId, now));
            if (Gap is { } gap)
            {
                NextTurn = jitter.Within(gap);
            }
            else
            {
                NextTurn = long.MaxValue;
                channel.Close();
            }
        }

        public void Dispose() => channel.Dispose();

        private (DeviceTime Sent, byte[] Response) CallWithRetry()
        {
            var isReused = channel.IsOpen;
            try
            {
                return Call();
            }
            catch (Exception) when (isReused)
            {
                // The daemon or a proxy may close an idle connection, so only a new one shows that the daemon is lost.
                channel.Close();
                return Call();
            }
        }

        private (DeviceTime Sent, byte[] Response) Call()
        {
            // Connecting first keeps the handshake out of the timing.
            channel.Connect();
            var sent = shared.Clock.Now;
            return (sent, channel.Call("GetServerTime", Array.Empty<byte>()));
        }
    }
}
