#nullable enable

namespace Shichen
{
    /// <summary>A day of the world's calendar.</summary>
    public readonly struct GameDate
    {
        private readonly long gameDay;

        // A default GameDate has none.
        private readonly DateTexts? texts;

        internal GameDate(long gameDay, long year, Named month, int day, Named? weekday, Named? season, DateTexts texts)
        {
            this.gameDay = gameDay;
            this.texts = texts;
            Year = year;
            Month = month;
            Day = day;
            Weekday = weekday;
            Season = season;
        }

        /// <summary>It may be 0 or negative.</summary>
        public long Year { get; }

        /// <summary>The month.</summary>
        public Named Month { get; }

        /// <summary>The day of the month, from 1.</summary>
        public int Day { get; }

        /// <summary>Null if the calendar has no week, and on a day outside it.</summary>
        public Named? Weekday { get; }

        /// <summary>Null if the calendar has no seasons.</summary>
        public Named? Season { get; }

        /// <summary>
        /// The localized date. It is plain text, never markup. The daemon sends it for at least 32 game days ahead.
        /// Any other date is its day, month and year, which allocates once for each such day.
        /// </summary>
        public string Text => texts?.TextOf(gameDay, Year, Month.Text, Day) ?? "";
    }
}
