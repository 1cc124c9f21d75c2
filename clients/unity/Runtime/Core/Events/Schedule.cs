#nullable enable

using System.Collections.Generic;
using System.Linq;

namespace Shichen
{
    /// <summary>A world's events, with the calendar and the daylight that place them in game time. It never changes.</summary>
    internal sealed class Schedule
    {
        private readonly Calendar? calendar;
        private readonly Dictionary<string, int> indexByName;

        // Unless there are seasons.
        private readonly Daylight daylight;

        public Schedule(EventRule[] events, Calendar? calendar, Daylight daylight)
        {
            Events = events;
            this.calendar = calendar;
            this.daylight = daylight;
            indexByName = events.ToDictionary(rule => rule.Name.Name, rule => rule.Name.Number - 1);
        }

        /// <summary>In order of name.</summary>
        public EventRule[] Events { get; }

        /// <summary>Only yesterday's and today's occurrence of an event can be under way.</summary>
        public int MostUnderWay => 2 * Events.Length;

        public bool HasDaylight(Daylight other) => daylight.Equals(other);

        public int? IndexOf(string? name) => name != null && indexByName.TryGetValue(name, out var index) ? index : null;

        public EventDay DayAt(long day) => new(day, calendar?.DateOn(day, DateTexts.None), DaylightOn(day), DaylightOn(day + 1));

        public bool IsUnderWay(OccurrenceId id, long minute) =>
            IndexOf(id.EventName) is { } index && Events[index].On(DayAt(id.Day)) is { } occurrence && occurrence.IsUnderWayAt(minute);

        private Daylight DaylightOn(long day) => calendar?.DaylightOn(day) ?? daylight;
    }
}
