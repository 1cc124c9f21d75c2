#nullable enable

using System;
using System.Collections.Generic;

namespace Shichen
{
    /// <summary>The occurrences under way from one edge or midnight to the next. It is filled again with no allocation.</summary>
    internal sealed class UnderWayList
    {
        // FNV's 64-bit prime.
        private const long HashFactor = 1_099_511_628_211;

        private static readonly Comparer<GameOccurrence> ByEndThenEvent = Comparer<GameOccurrence>.Create(
            (first, second) => first.End != second.End ? first.End.CompareTo(second.End) : first.EventIndex - second.EventIndex);

        private readonly Schedule schedule;
        private readonly List<GameOccurrence> occurrences;

        // The game minutes for which the list is right. At first there are none.
        private long validFrom;
        private long validUntil;

        public UnderWayList(Schedule schedule)
        {
            this.schedule = schedule;
            occurrences = new List<GameOccurrence>(schedule.MostUnderWay);
        }

        public int Count => occurrences.Count;

        /// <summary>Of the ids and the texts. It is 0 for an empty list.</summary>
        public long Hash { get; private set; }

        /// <summary>In order of end, and then of event.</summary>
        public GameOccurrence this[int index] => occurrences[index];

        public bool IsValidAt(long minute) => validFrom <= minute && minute < validUntil;

        public int? IndexOfEvent(int eventIndex)
        {
            for (var index = 0; index < occurrences.Count; index++)
            {
                if (occurrences[index].EventIndex == eventIndex)
                {
                    return index;
                }
            }

            return null;
        }

        public void Fill(long minute)
        {
            var today = GameTime.DayOf(minute);
            validFrom = today * GameTime.MinutesPerDay;
            validUntil = validFrom + GameTime.MinutesPerDay;
            occurrences.Clear();
            Hash = 0;
            AddFrom(schedule.DayAt(today - 1), minute);
            AddFrom(schedule.DayAt(today), minute);
        }

        private void AddFrom(in EventDay day, long minute)
        {
            foreach (var rule in schedule.Events)
            {
                if (rule.On(day) is not { } occurrence)
                {
                    continue;
                }

                NarrowTo(occurrence.Start, minute);
                NarrowTo(occurrence.End, minute);
                if (occurrence.IsUnderWayAt(minute))
                {
                    Insert(occurrence);
                    AddToHash(rule.Name.Name.GetHashCode());
                    AddToHash(rule.Name.Text.GetHashCode());
                    AddToHash(day.Day);
                }
            }
        }

        private void NarrowTo(long edge, long minute)
        {
            if (edge <= minute)
            {
                validFrom = Math.Max(validFrom, edge);
            }
            else
            {
                validUntil = Math.Min(validUntil, edge);
            }
        }

        // Sorting afterwards would allocate on Mono.
        private void Insert(GameOccurrence occurrence)
        {
            // Where none is equal, the search gives the complement of the next one's index.
            var found = occurrences.BinarySearch(occurrence, ByEndThenEvent);
            occurrences.Insert(found >= 0 ? found + 1 : ~found, occurrence);
        }

        private void AddToHash(long value) => Hash = unchecked((Hash + value + 1) * HashFactor);
    }
}
