#nullable enable

using System;
using System.Linq;

namespace Shichen
{
    /// <summary>
    /// Answers questions about a schedule, and keeps the answers until the next edge. It has room for all of them from
    /// the start, so it never allocates. It is for one thread at a time.
    /// </summary>
    internal sealed class EventCache
    {
        private readonly Schedule schedule;
        private readonly EdgeTime[] endsUnderWay;

        // One for each event, and a last one for all of them.
        private readonly NextSearch[] searches;
        private readonly EdgeTime[] nextStarts;
        private readonly EdgeTime[] nextEnds;

        // There are two, since a game compares the readings on both sides of an edge.
        private UnderWayList recent;
        private UnderWayList older;

        public EventCache(Schedule schedule)
        {
            this.schedule = schedule;
            var count = schedule.Events.Length;
            var ofEachEvent = Enumerable.Range(0, count).Select(index => new NextSearch(schedule, index, 1));
            searches = ofEachEvent.Append(new NextSearch(schedule, 0, count)).ToArray();
            nextStarts = new EdgeTime[searches.Length];
            nextEnds = new EdgeTime[searches.Length];
            endsUnderWay = new EdgeTime[schedule.MostUnderWay];
            recent = new UnderWayList(schedule);
            older = new UnderWayList(schedule);
        }

        public UnderWayList UnderWayAt(long minute)
        {
            if (!recent.IsValidAt(minute))
            {
                (recent, older) = (older, recent);
            }

            if (!recent.IsValidAt(minute))
            {
                recent.Fill(minute);
            }

            return recent;
        }

        public Occurrence UnderWay(int index, long minute, Timeline timeline, in UnixTime now)
        {
            var occurrence = UnderWayAt(minute)[index];
            var endsIn = endsUnderWay[index].Until(occurrence.End, timeline, now);
            return new Occurrence(NameOf(occurrence), occurrence.Day, TimeSpan.Zero, endsIn);
        }

        /// <summary>With no `eventIndex`, it is of any event.</summary>
        public Occurrence? Next(int? eventIndex, long minute, Timeline timeline, in UnixTime now)
        {
            var index = eventIndex ?? (searches.Length - 1);
            if (searches[index].After(minute) is not { } occurrence)
            {
                return null;
            }

            var startsIn = nextStarts[index].Until(occurrence.Start, timeline, now);
            var endsIn = nextEnds[index].Until(occurrence.End, timeline, now);
            return new Occurrence(NameOf(occurrence), occurrence.Day, startsIn, endsIn);
        }

        private Named NameOf(GameOccurrence occurrence) => schedule.Events[occurrence.EventIndex].Name;
    }
}
