#nullable enable

namespace Shichen
{
    /// <summary>An event: something that occurs on each game day on which all its conditions hold at its start.</summary>
    internal sealed class EventRule
    {
        private readonly int startMinute;
        private readonly int endMinute;
        private readonly Period? period;
        private readonly EventConditions conditions;

        /// <summary>A period replaces both minutes of the day.</summary>
        public EventRule(Named name, int startMinute, int endMinute, Period? period, EventConditions conditions)
        {
            Name = name;
            this.startMinute = startMinute;
            this.endMinute = endMinute;
            this.period = period;
            this.conditions = conditions;
        }

        public Named Name { get; }

        /// <summary>Null if it does not start on that day.</summary>
        public GameOccurrence? On(in EventDay day)
        {
            var start = period is { } own ? day.Daylight.StartMinuteOf(own) : startMinute;
            if (!conditions.HoldAt(day, start))
            {
                return null;
            }

            var end = EndMinuteIn(day.Daylight);
            if (end <= start)
            {
                end = GameTime.MinutesPerDay + EndMinuteIn(day.NextDaylight);
            }

            var midnight = day.Day * GameTime.MinutesPerDay;
            return new GameOccurrence(Name.Number - 1, day.Day, midnight + start, midnight + end);
        }

        private int EndMinuteIn(Daylight daylight) => period is { } own ? daylight.EndMinuteOf(own) : endMinute;
    }
}
