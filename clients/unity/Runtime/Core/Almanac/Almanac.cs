#nullable enable

using System;

namespace Shichen
{
    /// <summary>A world's calendar, cycles and events, with their names localized.</summary>
    internal sealed class Almanac
    {
        /// <summary>That of a world with no calendar, cycles or events.</summary>
        public static readonly Almanac None = new(0, null, Array.Empty<Cycle>(), Array.Empty<EventRule>());

        // Each heartbeat brings a new plan, which must not lose what was cached under the last.
        private volatile EventCachePool? lastEventCaches;

        public Almanac(ulong id, Calendar? calendar, Cycle[] cycles, EventRule[] events)
        {
            Id = id;
            Calendar = calendar;
            Cycles = cycles;
            Events = events;
        }

        public ulong Id { get; }

        public Calendar? Calendar { get; }

        /// <summary>In order of name.</summary>
        public Cycle[] Cycles { get; }

        /// <summary>In order of name.</summary>
        public EventRule[] Events { get; }

        /// <summary>For a plan with this daylight. Null if there are no events.</summary>
        public EventCachePool? EventCachesFor(Daylight daylight)
        {
            var caches = lastEventCaches;
            if (Events.Length > 0 && caches?.Schedule.HasDaylight(daylight) != true)
            {
                caches = new EventCachePool(new Schedule(Events, Calendar, daylight));
                lastEventCaches = caches;
            }

            return caches;
        }

        public int? IndexOfCycle(string name)
        {
            for (var index = 0; index < Cycles.Length; index++)
            {
                if (Cycles[index].Name == name)
                {
                    return index;
                }
            }

            return null;
        }
    }
}
