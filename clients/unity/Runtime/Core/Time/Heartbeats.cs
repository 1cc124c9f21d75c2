#nullable enable

using System.Linq;

namespace Shichen
{
    /// <summary>Keeps server time from heartbeats alone, once round trips have shown how long they take to arrive.</summary>
    internal sealed class Heartbeats : IMeasurement
    {
        // About half an hour of them. Over longer, a device's drift changes with its temperature.
        private const int MaxKept = 64;

        // A plan that arrives within this of when it should is on time.
        private const long Tolerance = 25 * Nanos.Millisecond;

        // After this many late heartbeats in a row, the path may have become slower, or our clock may have gained.
        private const int MaxLate = 10;

        // How long the quickest plans take to arrive.
        private readonly long delay;

        // Server time when each timely plan arrived, had it taken only that long. Oldest first.
        private ClockSample[] arrivals;
        private DriftLine line;
        private bool hasHadPlan;
        private long lateInARow;
        private bool isContradicted;

        private Heartbeats(ClockSample estimate, long delay)
        {
            this.delay = delay;
            arrivals = new[] { estimate };
            line = DriftLine.Level(estimate);
        }

        public long? RoundTripGap => IsInDoubt ? 0 : null;

        // Only round trips can tell a change of the path from one of the clock.
        private bool IsInDoubt => isContradicted || lateInARow >= MaxLate;

        public static Heartbeats StartingWith(ClockSample estimate, long delay) => new(estimate, delay);

        public long OffsetAt(long now) => line.OffsetAt(now);

        /// <summary>It begins another series, since it may have come over a new connection.</summary>
        public IMeasurement WithRoundTrip(Bounds fresh, long now) => RoundTrips.StartingWith(fresh, OffsetAt(now));

        public IMeasurement WithPlan(long sent, long slewed, bool isHeartbeat, long now)
        {
            // Other threads may hold this one, so only a copy is changed.
            var next = (Heartbeats)MemberwiseClone();
            next.FollowSlew(slewed);
            next.Add(new ClockSample(now, sent + delay - now), isHeartbeat);
            return next;
        }

        private void FollowSlew(long slewed)
        {
            if (!hasHadPlan)
            {
                hasHadPlan = true;

                // The round trips may have seen any part of the slew before the first plan, so only new ones can tell.
                isContradicted |= slewed is > Tolerance or < -Tolerance;
            }
            else if (slewed != 0)
            {
                FitLineTo(arrivals.Select(arrival => new ClockSample(arrival.At, arrival.Offset + slewed)).ToArray());
            }
        }

        private void Add(ClockSample arrival, bool isHeartbeat)
        {
            var lateness = line.OffsetAt(arrival.At) - arrival.Offset;
            if (lateness > Tolerance)
            {
                // The news of a command goes to all at once and so is often late, which says nothing about the path.
                lateInARow += isHeartbeat ? 1 : 0;
                return;
            }

            lateInARow = 0;
            isContradicted |= lateness < -Tolerance;
            var kept = arrivals.Skip(arrivals.Length == MaxKept ? 1 : 0);
            FitLineTo(kept.Append(arrival).ToArray());
        }

        private void FitLineTo(ClockSample[] samples)
        {
            arrivals = samples;
            line = DriftLine.Fit(samples);
        }
    }
}
