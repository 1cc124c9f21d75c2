#nullable enable

using System;

namespace Shichen
{
    /// <summary>Keeps the server time of the last edge that it was asked about. Finding one costs as much as a whole reading.</summary>
    internal struct EdgeTime
    {
        private Timeline? timeline;
        private long minute;
        private UnixTime searchedFrom;
        private UnixTime? serverTime;

        /// <summary>The real time from `now` until a game minute. Zero if it has come, and null if it will not.</summary>
        public TimeSpan? Until(long edge, Timeline current, in UnixTime now)
        {
            if (timeline != current || minute != edge || now.IsBefore(searchedFrom))
            {
                timeline = current;
                minute = edge;
                searchedFrom = now;
                serverTime = current.Reaches(now, (decimal)edge * Nanos.Minute);
            }

            if (serverTime is not { } reached)
            {
                return null;
            }

            return now.IsBefore(reached) ? reached.Since(now) : TimeSpan.Zero;
        }
    }
}
