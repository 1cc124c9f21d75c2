#nullable enable

using System;
using System.Linq;

namespace Shichen
{
    /// <summary>Where the months and seasons lie in a common year, or in a leap year. Days are counted from 0.</summary>
    internal sealed class YearLayout
    {
        private readonly long[] monthStarts;
        private readonly long[] earlierDaysInWeek;
        private readonly long[] seasonStarts;

        /// <summary>The seasons are in order of start.</summary>
        public YearLayout(Month[] months, Season[] seasons, Func<Month, long> daysOf)
        {
            monthStarts = new long[months.Length];
            earlierDaysInWeek = new long[months.Length];
            for (var index = 0; index < months.Length; index++)
            {
                monthStarts[index] = Days;
                earlierDaysInWeek[index] = DaysInWeek;
                var days = daysOf(months[index]);
                Days += days;
                DaysInWeek += months[index].IsInWeek ? days : 0;
            }

            seasonStarts = seasons.Select(season => monthStarts[season.StartMonth - 1] + season.StartDay - 1).ToArray();
        }

        public long Days { get; }

        /// <summary>Without those that are outside the week.</summary>
        public long DaysInWeek { get; }

        /// <summary>The index of the month that has this day. It is never one with no days.</summary>
        public int MonthOf(long day) => LastStarted(monthStarts, day);

        /// <summary>The index of the last season to start by this day. -1: none has in this year.</summary>
        public int SeasonOf(long day) => LastStarted(seasonStarts, day);

        public long StartOfMonth(int index) => monthStarts[index];

        public long StartOfSeason(int index) => seasonStarts[index];

        public long DaysInWeekBefore(int monthIndex) => earlierDaysInWeek[monthIndex];

        // Array.BinarySearch may find any of several equal starts, as months with no days have.
        private static int LastStarted(long[] starts, long day)
        {
            var started = -1;
            var coming = starts.Length;
            while (coming - started > 1)
            {
                var middle = (started + coming) / 2;
                if (starts[middle] <= day)
                {
                    started = middle;
                }
                else
                {
                    coming = middle;
                }
            }

            return started;
        }
    }
}
