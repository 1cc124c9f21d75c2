#nullable enable

namespace Shichen
{
    /// <summary>Game time, split at midnight.</summary>
    internal readonly struct GameTime
    {
        public const int MinutesPerDay = 24 * 60;

        public GameTime(decimal nanos)
        {
            var (day, sinceMidnight) = Exact.DivideWithRemainder(decimal.Floor(nanos), Nanos.Day);
            Day = (long)day;
            SinceMidnight = sinceMidnight;
        }

        public GameTime(long day, long sinceMidnight)
        {
            Day = day;
            SinceMidnight = sinceMidnight;
        }

        public long Day { get; }

        public long SinceMidnight { get; }

        public int MinuteOfDay => (int)(SinceMidnight / Nanos.Minute);

        /// <summary>The nanoseconds from game time zero to this day's start.</summary>
        public decimal Midnight => (decimal)Day * Nanos.Day;

        /// <summary>The day of a minute that is counted from game time zero.</summary>
        public static long DayOf(long minute) => Exact.FloorDivide(minute, MinutesPerDay);

        public static int BranchOf(int hour) => (hour + 1) / 2 % 12;
    }
}
