#nullable enable

namespace Shichen
{
    /// <summary>Finds the next occurrence of some events. It keeps how far it came, so that no frame searches a day again.</summary>
    internal sealed class NextSearch
    {
        private const long DaysAhead = 10_000;

        private readonly Schedule schedule;
        private readonly int firstEvent;
        private readonly int eventCount;

        // Nothing starts after this game minute and before `found`, or before `nextDay` while nothing is found.
        private long searchedAfter = long.MaxValue;
        private long nextDay;
        private GameOccurrence? found;

        public NextSearch(Schedule schedule, int firstEvent, int eventCount)
        {
            this.schedule = schedule;
            this.firstEvent = firstEvent;
            this.eventCount = eventCount;
        }

        /// <summary>The first to start after this game minute. Null if none does on its day or the 10,000 after it.</summary>
        public GameOccurrence? After(long minute)
        {
            var searchedUntil = found?.Start ?? (nextDay * GameTime.MinutesPerDay);
            var today = GameTime.DayOf(minute);
            if (minute < searchedAfter || minute >= searchedUntil)
            {
                searchedAfter = minute;
                nextDay = today;
                found = null;
            }

            var lastDay = today + DaysAhead;
            while (found is null && nextDay <= lastDay)
            {
                found = FirstOn(schedule.DayAt(nextDay));
                nextDay++;
            }

            // A later reading may have searched further than this one may.
            return found?.Day <= lastDay ? found : null;
        }

        private GameOccurrence? FirstOn(in EventDay day)
        {
            GameOccurrence? first = null;
            for (var index = firstEvent; index < firstEvent + eventCount; index++)
            {
                if (schedule.Events[index].On(day) is { } occurrence
                    && occurrence.Start > searchedAfter
                    && (first is null || occurrence.Start < first.Value.Start))
                {
                    first = occurrence;
                }
            }

            return first;
        }
    }
}
