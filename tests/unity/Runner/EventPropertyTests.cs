namespace Shichen.Tests;

/// <summary>Events of any calendar, against a walk through each minute that shares no code with the package.</summary>
internal static class EventPropertyTests
{
    // Readings are taken on the second and the third day. The others give those their starts and ends.
    private const int DaysWalked = 6;

    public static void ReadingsInAnyOrderGiveTheOccurrencesOfAWalk()
    {
        var underWaySeen = 0;
        Property.Holds(random => underWaySeen += CheckCase(random), cost: 10);
        Check.That(underWaySeen > 0);
    }

    // It returns how many occurrences under way it compared.
    private static int CheckCase(Random random)
    {
        var almanac = new RandomAlmanac(random);
        var daylight = new RandomDaylight(random);
        var firstDay = RandomAlmanac.RandomDay(random);
        var walked = Walk(almanac, daylight, firstDay);

        // A game minute takes a real second, from server time 0 on.
        var timeline = new Timeline(new Leg(UnixTime.Earliest, 0, (decimal)firstDay * Nanos.Day, 60, 1));
        var plan = new Plan(timeline, DaylightMessage.Read(new ProtoReader(daylight.Encode())), Labels.Builtin, almanac.Read().Almanac!, DateTexts.None, 0, 0, 0);

        var minutes = walked.SelectMany(each => new[] { each.Start - 1, each.Start, each.End - 1, each.End })
            .Concat(random.ListOf(4, 4, () => random.Between(GameTime.MinutesPerDay, 3 * GameTime.MinutesPerDay)))
            .Where(minute => minute is >= GameTime.MinutesPerDay and <= 3 * GameTime.MinutesPerDay)
            .ToList();
        var underWaySeen = 0;
        foreach (var minute in minutes.OrderBy(minute => minute).Concat(minutes.OrderBy(_ => random.Next())))
        {
            var time = (minute * Nanos.Second) + random.Between(0, Nanos.Second - 1);
            underWaySeen += CheckUnderWay(plan.ReadingAt(time), time, walked);
            CheckNext(plan.ReadingAt(time), time, walked);
        }

        var last = plan.ReadingAt(3 * GameTime.MinutesPerDay * Nanos.Second);
        var name = random.OneOf([.. almanac.Events]).Name.Name;
        var isInWalk = walked.Any(each => each.Event.Name == name && each.Start > 3 * GameTime.MinutesPerDay);
        Check.Equal(isInWalk, last.FindNextOccurrence(name)?.Day < firstDay + DaysWalked - 1);
        return underWaySeen;
    }

    private static int CheckUnderWay(Reading now, long time, List<Walked> walked)
    {
        var minute = time / Nanos.Second;
        var wanted = walked.Where(each => each.Start <= minute && minute < each.End).OrderBy(each => (each.End, each.Event.Number)).ToList();
        Check.Equal(wanted.Count, now.OccurrenceCount);
        for (var index = 0; index < wanted.Count; index++)
        {
            Check.Equal(wanted[index].At(time), now.GetOccurrence(index));
        }

        foreach (var name in walked.Select(each => each.Event.Name).Distinct())
        {
            Check.Equal(wanted.Find(each => each.Event.Name == name)?.At(time), now.FindOccurrence(name));
        }

        return wanted.Count;
    }

    private static void CheckNext(Reading now, long time, List<Walked> walked)
    {
        var coming = walked.Where(each => each.Start > time / Nanos.Second).ToList();
        if (coming.Count > 0)
        {
            Check.Equal(coming[0].At(time), now.NextOccurrence);
        }

        foreach (var ofEvent in coming.GroupBy(each => each.Event.Name))
        {
            Check.Equal(ofEvent.First().At(time), now.FindNextOccurrence(ofEvent.Key));
        }
    }

    // In order of start, and then of number. Nothing starts on the last day, so that each has its end.
    private static List<Walked> Walk(RandomAlmanac almanac, RandomDaylight withoutSeasons, long firstDay)
    {
        var walked = new List<Walked>();
        for (var day = 0; day < DaysWalked; day++)
        {
            var date = almanac.Calendar.DateOn(firstDay + day);
            var daylight = almanac.Calendar.DaylightMinutesOn(firstDay + day) ?? withoutSeasons.Minutes;
            for (var minuteOfDay = 0; minuteOfDay < GameTime.MinutesPerDay; minuteOfDay++)
            {
                var minute = (day * GameTime.MinutesPerDay) + minuteOfDay;
                foreach (var rule in almanac.Events)
                {
                    if (rule.EndsAt(minuteOfDay, daylight))
                    {
                        walked.FindAll(each => each.Event.Number == rule.Name.Number && each.End == 0).ForEach(each => each.End = minute);
                    }

                    if (day < DaysWalked - 1 && rule.MayStartAt(minuteOfDay, daylight) && rule.ConditionsHold((firstDay * GameTime.MinutesPerDay) + minute, date))
                    {
                        walked.Add(new Walked(rule.Name, firstDay + day, minute));
                    }
                }
            }
        }

        return walked;
    }

    /// <summary>Its edges are in minutes since the walk began.</summary>
    private sealed class Walked(Named name, long day, long start)
    {
        public Named Event => name;

        public long Start => start;

        /// <summary>0 until the walk has come to it.</summary>
        public long End { get; set; }

        public Occurrence At(long time) => new(name, day, Until(Start, time), Until(End, time));

        private static TimeSpan Until(long edge, long time) => new((Math.Max(0, (edge * Nanos.Second) - time) + Nanos.Tick - 1) / Nanos.Tick);
    }
}
