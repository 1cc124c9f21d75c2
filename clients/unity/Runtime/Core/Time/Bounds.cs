#nullable enable

using System;

namespace Shichen
{
    /// <summary>
    /// Server time from round trips. The daemon read its clock somewhere between our asking and its answer, so each
    /// bounds server time from both sides. The bounds of many are intersected, and the middle is the estimate.
    /// </summary>
    internal readonly struct Bounds
    {
        // Two clocks may part by one part in this many: 200 ppm.
        private const long Drift = 5_000;

        // The bounds are on server time minus the device's clock, as of `at`.
        private readonly long at;
        private readonly long least;
        private readonly long most;

        private Bounds(long at, long least, long most)
        {
            this.at = at;
            this.least = least;
            this.most = most;
        }

        /// <summary>The estimate of server time minus the device's clock.</summary>
        public long Middle => least + (Width / 2);

        public long Width => most - least;

        public static Bounds OfRoundTrip(long sent, long serverTime, long received) =>
            new(received, serverTime - received, serverTime - sent);

        public bool Contain(long offset) => least <= offset && offset <= most;

        /// <summary>Null if the two contradict each other: the daemon has corrected its time.</summary>
        public Bounds? NarrowedBy(Bounds newer)
        {
            var drift = Math.Abs(newer.at - at) / Drift;
            var low = Math.Max(least - drift, newer.least);
            var high = Math.Min(most + drift, newer.most);
            return low <= high ? new Bounds(newer.at, low, high) : null;
        }

        /// <summary>Takes in that server time is at least `earliest` now. Null if these bounds say that it cannot be.</summary>
        public Bounds? RaisedTo(long earliest, long now) => NarrowedBy(new Bounds(now, earliest - now, long.MaxValue));
    }
}
