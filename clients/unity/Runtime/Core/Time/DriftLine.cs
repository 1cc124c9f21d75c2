#nullable enable

using System;
using System.Linq;

namespace Shichen
{
    /// <summary>
    /// Server time and its drift, from messages that each told the time and then took a while to arrive. Each is a
    /// lower bound, so server time runs on a line above them all.
    /// </summary>
    internal readonly struct DriftLine
    {
        // The drifts that are tried are this far apart, and reach this many steps either way: to 200 ppm.
        private const double DriftStep = 4e-6;
        private const int DriftSteps = 50;

        // Added to the mean lateness, so that a few bounds that happen to lie on one line do not settle the drift.
        private const long LeastLateness = Nanos.Millisecond / 10;

        private readonly ClockSample origin;

        // The seconds that server time gains in each of the device's.
        private readonly double drift;

        private DriftLine(ClockSample origin, double drift)
        {
            this.origin = origin;
            this.drift = drift;
        }

        public static DriftLine Level(ClockSample origin) => new(origin, 0);

        /// <summary>
        /// Weighs each drift by how likely it makes the bounds, which come oldest first. For n bounds the likelihood goes
        /// as their mean lateness to the power of 1 - n, whatever the network's scale.
        /// </summary>
        public static DriftLine Fit(ClockSample[] bounds)
        {
            var steps = Enumerable.Range(-DriftSteps, (2 * DriftSteps) + 1);
            var candidates = steps.Select(step => new Candidate(bounds, step * DriftStep)).ToArray();
            var leastLateness = candidates.Min(candidate => candidate.Lateness);
            var totalWeight = 0.0;
            var lead = 0.0;
            var drift = 0.0;
            foreach (var candidate in candidates)
            {
                var weight = Math.Pow(leastLateness / candidate.Lateness, bounds.Length - 1);
                totalWeight += weight;
                lead += weight * candidate.Lead;
                drift += weight * candidate.Drift;
            }

            var newest = bounds[bounds.Length - 1];
            var offset = newest.Offset + (long)Math.Round(lead / totalWeight);
            return new DriftLine(new ClockSample(newest.At, offset), drift / totalWeight);
        }

        /// <summary>Server time minus the device's clock.</summary>
        public long OffsetAt(long at) => origin.Offset + (long)Math.Round((at - origin.At) * drift);

        /// <summary>The lowest line of one drift that no bound lies above.</summary>
        private readonly struct Candidate
        {
            public Candidate(ClockSample[] bounds, double drift)
            {
                var newest = bounds[bounds.Length - 1];
                var highestLead = double.NegativeInfinity;
                var totalLead = 0.0;
                foreach (var bound in bounds)
                {
                    var lead = bound.Offset - newest.Offset + ((newest.At - bound.At) * drift);
                    highestLead = Math.Max(highestLead, lead);
                    totalLead += lead;
                }

                Drift = drift;
                Lead = highestLead;
                Lateness = highestLead - (totalLead / bounds.Length) + LeastLateness;
            }

            public double Drift { get; }

            /// <summary>Over the newest bound.</summary>
            public double Lead { get; }

            /// <summary>The mean of how far the bounds lie below it.</summary>
            public double Lateness { get; }
        }
    }
}
