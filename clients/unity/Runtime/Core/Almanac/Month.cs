#nullable enable

namespace Shichen
{
    /// <summary>A month of a calendar.</summary>
    internal sealed class Month
    {
        public Month(Named name, long days, long daysInLeapYear, bool isInWeek)
        {
            Name = name;
            Days = days;
            DaysInLeapYear = daysInLeapYear;
            IsInWeek = isInWeek;
        }

        public Named Name { get; }

        public long Days { get; }

        public long DaysInLeapYear { get; }

        /// <summary>Otherwise its days have no weekday, and the week waits for them.</summary>
        public bool IsInWeek { get; }
    }
}
