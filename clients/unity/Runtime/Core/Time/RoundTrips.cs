#nullable enable

using System;
using System.Linq;

namespace Shichen
{
    /// <summary>Measures server time by a series of round trips.</summary>
    internal sealed class RoundTrips : IMeasurement
    {
        // A series ends when half of the last this many were quick.
        private const int Count = 12;
        private const long ShortestGap = Nanos.Second;
        private const long LongestGap = 30 * Nanos.Second;

        // One that takes this much longer than the bounds are wide has met congestion. The bounds may then be lopsided,
        // so the series goes on, and each such one doubles the gap.
        private const long MaxJitter = 50 * Nanos.Millisecond;

        private readonly Bounds bounds;

        // How long the latest took, oldest first.
        private readonly long[] durations;
        private readonly long gap;

        // The estimate from before this series. It is likely better than that of the first few round trips.
        private readonly long? earlierOffset;

        private RoundTrips(Bounds bounds, long[] durations, long gap, long? earlierOffset)
        {
            this.bounds = bounds;
            this.durations = durations;
            this.gap = gap;
            this.earlierOffset = earlierOffset;
        }

        public long? RoundTripGap => gap;

        private bool IsOver => durations.Length == Count && durations.Count(duration => IsQuick(duration, bounds)) >= Count / 2;

        public static RoundTrips StartingWith(Bounds first, long? earlierOffset = null) =>
            new(first, new[] { first.Width }, ShortestGap, earlierOffset);

        public long OffsetAt(long now) => earlierOffset is { } earlier && bounds.Contain(earlier) ? earlier : bounds.Middle;

        public IMeasurement WithRoundTrip(Bounds fresh, long now)
        {
            if (bounds.NarrowedBy(fresh) is not { } narrowed)
            {
                return StartingWith(fresh);
            }

            var isFull = durations.Length == Count;
            var nextDurations = durations.Skip(isFull ? 1 : 0).Append(fresh.Width).ToArray();
            var nextGap = IsQuick(fresh.Width, narrowed) ? ShortestGap : Math.Min(LongestGap, gap * 2);
            var series = new RoundTrips(narrowed, nextDurations, nextGap, isFull ? null : earlierOffset);
            return series.IsOver ? Heartbeats.StartingWith(new ClockSample(now, narrowed.Middle), narrowed.Width / 2) : series;
        }

        public IMeasurement? WithPlan(long sent, long slewed, bool isHeartbeat, long now) =>
            bounds.RaisedTo(sent, now) is { } raised ? new RoundTrips(raised, durations, gap, earlierOffset) : null;

        private static bool IsQuick(long duration, Bounds bounds) => duration - bounds.Width <= MaxJitter;
    }
}
