#nullable enable

using System;

namespace Shichen
{
    /// <summary>What must hold at an event's start. Each list has ascending numbers, and an empty one sets no condition.</summary>
    internal sealed class EventConditions
    {
        private readonly int[] weekdays;
        private readonly int[] months;
        private readonly int[] seasons;
        private readonly int[] daysOfMonth;
        private readonly (Cycle Cycle, int[] Phases)[] cycles;

        public EventConditions(int[] weekdays, int[] months, int[] seasons, int[] daysOfMonth, (Cycle Cycle, int[] Phases)[] cycles)
        {
            this.weekdays = weekdays;
            this.months = months;
            this.seasons = seasons;
            this.daysOfMonth = daysOfMonth;
            this.cycles = cycles;
        }

        public bool HoldAt(in EventDay day, int minuteOfDay) =>
            Allows(weekdays, day.Weekday)
            && Allows(months, day.Month)
            && Allows(seasons, day.Season)
            && Allows(daysOfMonth, day.DayOfMonth)
            && CyclesAllow(new GameTime(day.Day, minuteOfDay * Nanos.Minute));

        private static bool Allows(int[] numbers, int number) => numbers.Length == 0 || Array.BinarySearch(numbers, number) >= 0;

        private bool CyclesAllow(GameTime time)
        {
            foreach (var (cycle, phases) in cycles)
            {
                if (!Allows(phases, cycle.PhaseAt(time).Number))
                {
                    return false;
                }
            }

            return true;
        }
    }
}
