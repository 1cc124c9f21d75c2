#nullable enable

using System;
using System.Threading;

namespace Shichen
{
    /// <summary>The follower's thread: it subscribes at each address in turn, and backs off when none holds.</summary>
    internal sealed class Session : IDisposable
    {
        private const long FirstBackoff = 200 * Nanos.Millisecond;
        private const long LongestBackoff = 5 * Nanos.Second;

        private readonly Shared shared;
        private readonly Endpoint[] endpoints;
        private readonly Requests requests;
        private readonly Tracker tracker;
        private readonly WakeSignal wakeSignal = new();
        private readonly Jitter jitter = new();
        private readonly CancellationTokenSource stop = new();
        private int isResyncWanted;

        public Session(Shared shared, Endpoint[] endpoints, Requests requests)
        {
            this.shared = shared;
            this.endpoints = endpoints;
            this.requests = requests;
            tracker = new Tracker(shared, requests);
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

        private static Connection StateAfter(Exception failure, Endpoint endpoint)
        {
            var state = failure is StatusException { IsRefusal: true } ? ConnectionState.Refused : ConnectionState.Disconnected;
            return new Connection(state, endpoint.Address, failure.GetBaseException().Message);
        }

        private void Run()
        {
            var (backoff, failures) = (FirstBackoff, 0);
            for (var index = 0; !stop.IsCancellationRequested; index = (index + 1) % endpoints.Length)
            {
                var started = Nanos.Monotonic();
                try
                {
                    Follow(endpoints[index]);
                }
                catch (Exception failure)
                {
                    // Whatever it was, the game must go on and the follower must try again.
                    var wasConnected = shared.Connection.State == ConnectionState.Connected;
                    if (wasConnected && Nanos.Monotonic() - started > backoff)
                    {
                        (backoff, failures) = (FirstBackoff, 0);
                    }

                    failures = (failures + 1) % endpoints.Length;
                    var isRoundOver = failures == 0;
                    if (wasConnected || isRoundOver)
                    {
                        shared.SetConnection(StateAfter(failure, endpoints[index]));
                    }

                    if (isRoundOver)
                    {
                        BackOff(backoff);
                        backoff = Math.Min(LongestBackoff, backoff * 2);
                    }
                }
            }
        }

        private void Follow(Endpoint endpoint)
        {
            using var subscription = new Subscription(endpoint, requests, wakeSignal, stop.Token);
            tracker.ProbeAfresh();
            Work(endpoint);
            shared.SetConnection(new Connection(ConnectionState.Connected, endpoint.Address, ""));
            while (!stop.IsCancellationRequested)
            {
                if (subscription.Take() is { } clock)
                {
                    tracker.Hear(clock);
                }

                if (TakeResync())
                {
                    tracker.ProbeAfresh();
                }

                Work(endpoint);
                wakeSignal.SleepUntil(tracker.NextWork);
            }
        }

        // The daemon closes an idle connection sooner than the next probe comes, so none is kept for it.
        private void Work(Endpoint endpoint)
        {
            using var channel = new Channel(endpoint, stop.Token);
            tracker.Work(channel);
        }

        private void BackOff(long longest)
        {
            var end = jitter.Within(longest);
            while (Nanos.Monotonic() < end && !stop.IsCancellationRequested && !TakeResync())
            {
                wakeSignal.SleepUntil(end);
            }
        }

        private bool TakeResync() => Interlocked.Exchange(ref isResyncWanted, 0) == 1;
    }
}
