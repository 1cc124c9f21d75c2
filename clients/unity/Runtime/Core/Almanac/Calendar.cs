#nullable enable

using System.Linq;

namespace Shichen
{
    /// <summary>From a game day to its date and its daylight. The cost does not depend on the year.</summary>
    internal sealed class Calendar
    {
        private readonly LeapYears leapYears;
        private readonly Month[] months;
        private readonly Named[] weekdays;

        // In order of start.
        private readonly Season[] seasons;
        private readonly YearLayout commonYear;
        private readonly YearLayout leapYear;

        // From the start of year 0 to game day 0.
        private readonly long daysBeforeDayZero;
        private readonly long daysInPeriod;

        // Added to the days in the week since the start of year 0, it gives a weekday's index and some whole weeks.
        private readonly long weekdayShift;

        /// <summary>Every year has a day, and each season's start. `firstWeekday` is a number, from 1.</summary>
        public Calendar(long firstYear, LeapYears leapYears, Month[] months, Named[] weekdays, int firstWeekday, Season[] seasons)
        {
            this.leapYears = leapYears;
            this.months = months;
            this.weekdays = weekdays;
            this.seasons = seasons.OrderBy(season => (season.StartMonth, season.StartDay)).ToArray();
            commonYear = new YearLayout(months, this.seasons, month => month.Days);
            leapYear = new YearLayout(months, this.seasons, month => month.DaysInLeapYear);
            daysBeforeDayZero = DaysBefore(firstYear);
            daysInPeriod = DaysBefore(leapYears.Period);
            weekdayShift = firstWeekday - 1 - DaysInWeekBefore(firstYear);
        }

        public int MonthCount => months.Length;

        public int WeekdayCount => weekdays.Length;

        public int SeasonCount => seasons.Length;

        public GameDate DateOn(long gameDay, DateTexts texts)
        {
            var (year, day) = YearAndDayOf(gameDay);
            var layout = LayoutOf(year);
            var month = layout.MonthOf(day);
            var dayInMonth = day - layout.StartOfMonth(month);
            var weekday = WeekdayOn(year, month, dayInMonth);
            var season = seasons.Length > 0 ? SeasonStartOf(year, layout.SeasonOf(day)).Season : null;
            return new GameDate(gameDay, year, months[month].Name, (int)dayInMonth + 1, weekday, season?.Name, texts);
        }

        /// <summary>Null if there are no seasons.</summary>
        public Daylight? DaylightOn(long gameDay)
        {
            if (seasons.Length == 0)
            {
                return null;
            }

            var (year, day) = YearAndDayOf(gameDay);
            var index = LayoutOf(year).SeasonOf(day);
            var current = SeasonStartOf(year, index);
            var next = SeasonStartOf(year, index + 1);
            return current.Season.Daylight.Towards(next.Season.Daylight, day - current.Day, next.Day - current.Day);
        }

        private YearLayout LayoutOf(long year) => leapYears.Contains(year) ? leapYear : commonYear;

        // The day is counted from 0. Leap years repeat, so the search is within one period.
        private (long Year, long Day) YearAndDayOf(long gameDay)
        {
            var sinceYearZero = daysBeforeDayZero + gameDay;
            var inPeriod = Exact.Remainder(sinceYearZero, daysInPeriod);
            var started = 0L;
            var coming = leapYears.Period;
            while (coming - started > 1)
            {
                var middle = (started + coming) / 2;
                if (DaysBefore(middle) <= inPeriod)
                {
                    started = middle;
                }
                else
                {
                    coming = middle;
                }
            }

            var periods = Exact.FloorDivide(sinceYearZero, daysInPeriod);
            return ((periods * leapYears.Period) + started, inPeriod - DaysBefore(started));
        }

        private Named? WeekdayOn(long year, int month, long dayInMonth)
        {
            if (weekdays.Length == 0 || !months[month].IsInWeek)
            {
                return null;
            }

            var sinceYearZero = DaysInWeekBefore(year) + LayoutOf(year).DaysInWeekBefore(month) + dayInMonth;
            return weekdays[Exact.Remainder(sinceYearZero + weekdayShift, weekdays.Length)];
        }

        // One step past either end of the list is in the next year, or the one before. The day is counted in `year`.
        private (Season Season, long Day) SeasonStartOf(long year, int index)
        {
            if (index < 0)
            {
                var last = seasons.Length - 1;
                var yearBefore = LayoutOf(year - 1);
                return (seasons[last], yearBefore.StartOfSeason(last) - yearBefore.Days);
            }

            return index < seasons.Length
                ? (seasons[index], LayoutOf(year).StartOfSeason(index))
                : (seasons[0], LayoutOf(year).Days + LayoutOf(year + 1).StartOfSeason(0));
        }

        private long DaysBefore(long year) => SumBefore(year, commonYear.Days, leapYear.Days);

        private long DaysInWeekBefore(long year) => SumBefore(year, commonYear.DaysInWeek, leapYear.DaysInWeek);

        // Adds up some count over the years from 0 up to `year`, which is left out.
        private long SumBefore(long year, long inCommonYear, long inLeapYear)
        {
            var leapYearCount = leapYears.CountBefore(year);
            return (leapYearCount * inLeapYear) + ((year - leapYearCount) * inCommonYear);
        }
    }
}
