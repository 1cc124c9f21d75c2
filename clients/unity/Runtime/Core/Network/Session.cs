#nullable enable

using System;
using System.Threading;

namespace Shichen
{
    /// <summary>The follower's thread: it subscribes, and makes the round trips that are due.</summary>
    internal sealed class Session : IDisposable
    {
        // Nothing tells this thread that the device has slept, so it looks this often.
        private const long SleepCheckInterval = Nanos.Second;

        // Unity also reports a resume when the app starts. A stream as new as this is not worth replacing.
        private const long NewStreamAge = 5 * Nanos.Second;

        private readonly Shared shared;
        private readonly Failover failover;
        private readonly Requests requests;
        private readonly long longestSilence;
        private readonly WakeSignal wakeSignal = new();
        private readonly CancellationTokenSource stop = new();
        private int isResyncWanted;

        public Session(Shared shared, Endpoint[] endpoints, Requests requests, long longestSilence)
        {
            this.shared = shared;
            failover = new Failover(shared, endpoints);
            this.requests = requests;
            this.longestSilence = longestSilence;
        }

        public void Start() => new Thread(Run) { Name = "shichen follower", IsBackground = true }.Start();

        public void Resync()
        {
            Volatile.Write(ref isResyncWanted, 1);
            wakeSignal.Set();
        }

        // The token source has no timer or handle to free, and the thread still reads it.
        public void Dispose()
        {
            stop.Cancel();
            wakeSignal.Set();
        }

        private void Run()
        {
            while (!stop.IsCancellationRequested)
            {
                try
                {
                    FollowUntilResync(failover.Current);
                }
                catch (Exception failure)
                {
                    // Whatever it was, the game must go on and the follower must try again.
                    WaitUntil(failover.NoteFailure(failure));
                }
            }
        }

        // A round trip cannot show that a router has dropped the stream, so a resync subscribes again.
        private void FollowUntilResync(Endpoint endpoint)
        {
            using var roundTrips = new RoundTripCaller(endpoint, shared, stop.Token);

            // Measured first, so that the first plan is shown at the right time.
            using var subscription = new Subscription(roundTrips.MeasureFirst(), requests, longestSilence, shared, wakeSignal);
            var subscribedAt = shared.Clock.Now.At;
            var isConnected = false;
            while (!stop.IsCancellationRequested)
            {
                subscription.ThrowIfEnded();
                if (subscription.HasPlan && !isConnected)
                {
                    isConnected = true;
                    failover.NoteContact();
                }

                var wantsResync = TakeResync();
                if (wantsResync && shared.Clock.Now.At - subscribedAt > NewStreamAge)
                {
                    return;
                }

                if (wantsResync || roundTrips.IsDue)
                {
                    roundTrips.Measure();
                }

                wakeSignal.SleepUntil(Math.Min(roundTrips.NextTurn, Nanos.Monotonic() + SleepCheckInterval));
            }
        }

        private void WaitUntil(long end)
        {
            while (Nanos.Monotonic() < end && !stop.IsCancellationRequested && !TakeResync())
            {
                wakeSignal.SleepUntil(end);
            }
        }

        private bool TakeResync() => Interlocked.Exchange(ref isResyncWanted, 0) == 1;
    }
}
