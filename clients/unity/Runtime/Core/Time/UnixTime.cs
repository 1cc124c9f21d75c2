#nullable enable

using System;

namespace Shichen
{
    /// <summary>A server time in the years 1 to 9999. An epoch may be any of them, and a long of nanoseconds ends in 2262.</summary>
    internal readonly struct UnixTime
    {
        /// <summary>The start of the year 1.</summary>
        public static readonly UnixTime Earliest = new(-62_135_596_800, 0);

        /// <summary>The start of the year 10000, which is out of range.</summary>
        public static readonly UnixTime End = new(253_402_300_800, 0);

        public UnixTime(long seconds, long subsecond)
        {
            Seconds = seconds;
            Subsecond = subsecond;
        }

        /// <summary>Since 1970, rounded down.</summary>
        public long Seconds { get; }

        /// <summary>The nanoseconds past those. They are never negative.</summary>
        public long Subsecond { get; }

        public static implicit operator UnixTime(long nanos)
        {
            var seconds = Exact.FloorDivide(nanos, Nanos.Second);
            return new UnixTime(seconds, nanos - (seconds * Nanos.Second));
        }

        public bool IsBefore(UnixTime other) => Seconds < other.Seconds || (Seconds == other.Seconds && Subsecond < other.Subsecond);

        public bool IsSameAs(UnixTime other) => Seconds == other.Seconds && Subsecond == other.Subsecond;

        public decimal NanosSince(UnixTime other) => ((decimal)(Seconds - other.Seconds) * Nanos.Second) + (Subsecond - other.Subsecond);

        /// <summary>Rounded up to a tick.</summary>
        public TimeSpan Since(UnixTime other) =>
            new(((Seconds - other.Seconds) * TimeSpan.TicksPerSecond) - Exact.FloorDivide(other.Subsecond - Subsecond, Nanos.Tick));

        public UnixTime Plus(decimal nanos)
        {
            var (seconds, subsecond) = Exact.DivideWithRemainder(nanos + Subsecond, Nanos.Second);
            return new UnixTime(Seconds + (long)seconds, subsecond);
        }

        public DateTime ToUtc() => new(((Seconds - Earliest.Seconds) * TimeSpan.TicksPerSecond) + (Subsecond / Nanos.Tick), DateTimeKind.Utc);
    }
}
