#nullable enable

using System;
using System.Diagnostics;

namespace Shichen
{
    /// <summary>Every instant and span here is in nanoseconds, as the daemon's are.</summary>
    internal static class Nanos
    {
        public const long Tick = 100;
        public const long Millisecond = 1_000_000;
        public const long Second = 1_000 * Millisecond;
        public const long Minute = 60 * Second;
        public const long Hour = 60 * Minute;
        public const long Day = 24 * Hour;

        private static readonly DateTime UnixEpoch = new(1970, 1, 1, 0, 0, 0, DateTimeKind.Utc);
        private static readonly long Origin = Stopwatch.GetTimestamp();

        /// <summary>A clock that nobody can set.</summary>
        public static long Monotonic()
        {
            // Read first, since this is what initializes it.
            var origin = Origin;
            var seconds = Math.DivRem(Stopwatch.GetTimestamp() - origin, Stopwatch.Frequency, out var rest);
            return (seconds * Second) + (rest * Second / Stopwatch.Frequency);
        }

        public static long Wall() => FromUtc(DateTime.UtcNow);

        public static long FromUtc(DateTime time) => (time - UnixEpoch).Ticks * Tick;

        /// <summary>Rounded up, so that a wait does not end early.</summary>
        public static int ToTimeout(long span) =>
            (int)Math.Min(int.MaxValue, (Math.Max(0, span) + Millisecond - 1) / Millisecond);
    }
}
