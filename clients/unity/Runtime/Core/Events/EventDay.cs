#nullable enable

namespace Shichen
{
    /// <summary>What events ask about a game day, worked out once for all of them. A number that the day lacks is 0.</summary>
    internal readonly struct EventDay
    {
        public EventDay(long day, GameDate? date, Daylight daylight, Daylight nextDaylight)
        {
            Day = day;
            Weekday = date?.Weekday?.Number ?? 0;
            Month = date?.Month.Number ?? 0;
            Season = date?.Season?.Number ?? 0;
            DayOfMonth = date?.Day ?? 0;
            Daylight = daylight;
            NextDaylight = nextDaylight;
        }

        public long Day { get; }

        public int Weekday { get; }

        public int Month { get; }

        public int Season { get; }

        public int DayOfMonth { get; }

        public Daylight Daylight { get; }

        /// <summary>That of the day after.</summary>
        public Daylight NextDaylight { get; }
    }
}
