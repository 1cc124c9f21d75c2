#nullable enable

namespace Shichen
{
    /// <summary>Game time, split at midnight.</summary>
    internal readonly struct GameTime
    {
        public const int MinutesPerDay = 24 * 60;

        public GameTime(decimal nanos)
        {
            var (day, sinceMidnight) = FloorDivide(decimal.Floor(nanos), Nanos.Day);
            Day = (long)day;
            SinceMidnight = (long)sinceMidnight;
        }

        public long Day { get; }

        public long SinceMidnight { get; }

        public int MinuteOfDay => (int)(SinceMidnight / Nanos.Minute);

        public static int BranchOf(int hour) => (hour + 1) / 2 % 12;

        /// <summary>Exact for whole numbers, where plain division would round. The remainder is never negative.</summary>
        public static (decimal Quotient, decimal Remainder) FloorDivide(decimal dividend, long divisor)
        {
            var remainder = dividend % divisor;
            if (remainder < 0)
            {
                remainder += divisor;
            }

            return ((dividend - remainder) / divisor, remainder);
        }
    }
}
