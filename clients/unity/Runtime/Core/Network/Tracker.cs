#nullable enable

using System;

namespace Shichen
{
    /// <summary>Keeps the face true to a daemon: measures server time, and prefetches each revision's changes.</summary>
    internal sealed class Tracker
    {
        // Round trips come often while the estimate is new, then seldom. They also find a dead daemon.
        private const long FirstProbeGap = 500 * Nanos.Millisecond;
        private const long LongestProbeGap = 30 * Nanos.Second;

        // A whole day of a text that changes by the hour.
        private const int FirstPage = 32;

        // A text that changes by the minute takes more pages. They are spread out, since every UI wants them at once.
        private const int LaterPage = 256;
        private const long LongestPageGap = 2 * Nanos.Second;

        private const long Never = long.MaxValue;

        private readonly Shared shared;
        private readonly Requests requests;
        private readonly Jitter jitter = new();
        private Bounds? bounds;
        private long probeGap = FirstProbeGap;
        private long nextProbe;
        private long nextPage = Never;

        // The plan must be replaced, even if its revision has come back by the next probe.
        private bool isOutdated;

        public Tracker(Shared shared, Requests requests)
        {
            this.shared = shared;
            this.requests = requests;
        }

        /// <summary>The monotonic time at which <see cref="Work"/> has something to do.</summary>
        public long NextWork => Math.Min(nextProbe, nextPage);

        public void ProbeAfresh() => (nextProbe, probeGap) = (0, FirstProbeGap);

        /// <summary>A broadcast may be slow, so its clocks only tell us when to ask.</summary>
        public void Hear(ClockMessage clock)
        {
            var isPlausible = bounds?.Allow(clock.ServerTime, Nanos.Monotonic()) == true;
            if (isOutdated || clock.Revision != shared.DisplayState.Plan.Revision || !isPlausible)
            {
                nextProbe = 0;
            }
        }

        public void Work(Channel channel)
        {
            if (Nanos.Monotonic() >= nextProbe)
            {
                Probe(channel);
            }

            if (Nanos.Monotonic() >= nextPage)
            {
                Show(WithNextPage(channel, shared.DisplayState.Plan, LaterPage));
            }
        }

        private void Probe(Channel channel)
        {
            channel.Connect();
            var sent = Nanos.Monotonic();
            var response = channel.Call("GetClock", requests.GetClock());
            var received = Nanos.Monotonic();
            var clock = Responses.Clock(response);
            var measured = Bounds.OfRoundTrip(sent, clock.ServerTime, received);
            var narrowed = bounds?.NarrowedBy(measured);
            bounds = narrowed ?? measured;
            probeGap = narrowed.HasValue ? Math.Min(LongestProbeGap, probeGap * 2) : FirstProbeGap;
            nextProbe = jitter.Within(probeGap);

            var plan = shared.DisplayState.Plan;
            if (isOutdated || plan.Revision != clock.Revision)
            {
                var daylight = Responses.DaylightOf(clock.World, channel.Call("ListWorlds", Array.Empty<byte>()));
                plan = WithNextPage(channel, plan.SucceededBy(clock, daylight), FirstPage);
            }

            Show(plan);
        }

        private Plan WithNextPage(Channel channel, Plan plan, int count)
        {
            nextPage = Never;
            isOutdated = false;
            if (plan.KnownUntil is not { } after)
            {
                return plan;
            }

            // If the call fails, it is not known which revision the daemon is at.
            isOutdated = true;
            var changes = Responses.Clocks(channel.Call("ListChanges", requests.ListChanges(after, count)));
            if (changes.Count == 0 || changes[0].Revision != plan.Revision)
            {
                nextProbe = jitter.Within(FirstProbeGap);
                return plan;
            }

            isOutdated = false;
            return plan.ExtendedBy(changes);
        }

        private void Show(Plan plan)
        {
            var offset = bounds.GetValueOrDefault().Offset;
            shared.UpdateFace(face => face.SucceededBy(plan, offset, Nanos.Monotonic()));
            if (!isOutdated && plan.KnownUntil is { } until)
            {
                // Well before what we know runs out. A deadline once set stands, however much else happens.
                var left = until - (Nanos.Monotonic() + offset);
                nextPage = Math.Min(nextPage, jitter.Within(Math.Min(LongestPageGap, Math.Max(0, left / 2))));
            }
        }
    }
}
