#nullable enable

namespace Shichen
{
    /// <summary>A season of a calendar. It lasts until the next one starts.</summary>
    internal sealed class Season
    {
        public Season(Named name, int startMonth, long startDay, Daylight daylight)
        {
            Name = name;
            StartMonth = startMonth;
            StartDay = startDay;
            Daylight = daylight;
        }

        public Named Name { get; }

        /// <summary>The month's number, from 1.</summary>
        public int StartMonth { get; }

        /// <summary>The day of that month, from 1.</summary>
        public long StartDay { get; }

        /// <summary>On its first day.</summary>
        public Daylight Daylight { get; }
    }
}
