using static Shichen.Tests.BigMath;

namespace Shichen.Tests;

/// <summary>A valid calendar, and the dates that it must give. It finds them by walking through years and months.</summary>
internal sealed class RandomCalendar
{
    // Every leap rule divides it.
    private const int Period = 60;

    private readonly long firstYear;
    private readonly List<long> leapRules;
    private readonly bool areRulesPacked;
    private readonly List<(Named Name, long Days, long LeapDays, bool InWeek)> months;
    private readonly List<Named> weekdays;
    private readonly int firstWeekday;
    private readonly List<(Named Name, int Month, long Day, RandomDaylight Daylight)> seasons;

    public RandomCalendar(Random random)
    {
        firstYear = random.Between(-1_000_000_000, 1_000_000_000);
        leapRules = random.ListOf(0, random.OneOf(3, 16), () => random.OneOf(1L, 2, 3, 4, 5, 6, 12, 20, 60) * random.OneOf(1, -1));
        areRulesPacked = random.Next(2) == 0;

        // One month has days in every year.
        var longest = random.OneOf(3, 1_000_000);
        var lengths = random.ListOf(0, 4, () => (random.Between(0, longest), random.Between(0, longest)));
        lengths.Insert(random.Next(lengths.Count + 1), (random.Between(1, longest), random.Between(1, longest)));
        months = [.. random.Names(lengths.Count).Zip(lengths, (name, days) => (name, days.Item1, days.Item2, random.Next(3) > 0))];
        weekdays = random.Names(random.Next(8));
        firstWeekday = (int)random.Between(1, Math.Max(1, weekdays.Count));

        var lasting = months.Where(month => month.Days > 0 && month.LeapDays > 0).ToArray();
        var starts = random.ListOf(0, 4, () => random.OneOf(lasting))
            .Select(month => (Month: month.Name.Number, Day: random.Between(1, Math.Min(month.Days, month.LeapDays))))
            .Distinct()
            .ToList();
        seasons = [.. random.Names(starts.Count).Zip(starts, (name, start) => (name, start.Month, start.Day, new RandomDaylight(random)))];
    }

    public int WeekdayCount => weekdays.Count;

    public int MonthCount => months.Count;

    public int SeasonCount => seasons.Count;

    public byte[] Encode()
    {
        var message = new ProtoWriter().Number(1, firstYear).Number(5, firstWeekday);
        if (areRulesPacked)
        {
            // A packed number is its field without the one byte of its tag.
            message.Delimited(2, [.. leapRules.SelectMany(rule => new ProtoWriter().Number(2, rule).ToArray().Skip(1))]);
        }
        else
        {
            leapRules.ForEach(rule => message.Number(2, rule));
        }

        foreach (var (name, days, leapDays, inWeek) in months)
        {
            message.Delimited(3, new ProtoWriter().Delimited(1, name.Encode()).Number(2, days).Number(3, leapDays).Number(4, inWeek ? 1 : 0).ToArray());
        }

        weekdays.ForEach(weekday => message.Delimited(4, weekday.Encode()));
        foreach (var (name, month, day, daylight) in seasons)
        {
            message.Delimited(6, new ProtoWriter().Delimited(1, name.Encode()).Number(2, month).Number(3, day).Delimited(4, daylight.Encode()).ToArray());
        }

        return message.ToArray();
    }

    public (long Year, Named Month, int Day, Named? Weekday, Named? Season) DateOn(long gameDay)
    {
        var (year, start, daysInWeek) = YearOf(gameDay);
        var season = seasons.Count == 0 ? (Named?)null : seasons[SeasonStartsAround(gameDay).Last(each => each.Day <= gameDay).Index].Name;
        var index = 0;
        for (; start + DaysOf(year, index) <= gameDay; index++)
        {
            start += DaysOf(year, index);
            daysInWeek += months[index].InWeek ? DaysOf(year, index) : 0;
        }

        var hasWeekday = weekdays.Count > 0 && months[index].InWeek;
        var weekday = hasWeekday ? weekdays[(int)Remainder(firstWeekday - 1 + daysInWeek + gameDay - start, weekdays.Count)] : (Named?)null;
        return (year, months[index].Name, (int)(gameDay - start + 1), weekday, season);
    }

    public Daylight? DaylightOn(long gameDay) => DaylightMinutesOn(gameDay)?.Select(minute => (short)minute).ToArray() is { } minutes
        ? new Daylight(minutes[0], minutes[1], minutes[2], minutes[3], minutes[4], minutes[5])
        : null;

    /// <summary>In the order of the message's fields.</summary>
    public long[]? DaylightMinutesOn(long gameDay)
    {
        if (seasons.Count == 0)
        {
            return null;
        }

        var starts = SeasonStartsAround(gameDay);
        var current = starts.Last(each => each.Day <= gameDay);
        var next = starts.First(each => each.Day > gameDay);
        return seasons[current.Index].Daylight.Minutes
            .Zip(seasons[next.Index].Daylight.Minutes, (from, to) => (long)(from + FloorDivide((to - from) * (gameDay - current.Day), next.Day - current.Day)))
            .ToArray();
    }

    private long DaysOf(long year, int month) => leapRules.LastOrDefault(rule => year % rule == 0) > 0 ? months[month].LeapDays : months[month].Days;

    private long DaysBeforeMonth(long year, int month) => Enumerable.Range(0, month).Sum(earlier => DaysOf(year, earlier));

    private long DaysOf(long year) => DaysBeforeMonth(year, months.Count);

    private long DaysInWeekOf(long year) => Enumerable.Range(0, months.Count).Where(month => months[month].InWeek).Sum(month => DaysOf(year, month));

    // The year, the game day on which it starts, and the days in the week from day 0 to there.
    private (long Year, long Start, long DaysInWeek) YearOf(long gameDay)
    {
        var years = Enumerable.Range(0, Period).Select(count => firstYear + count).ToList();
        var daysInPeriod = years.Sum(DaysOf);
        var periods = (long)FloorDivide(gameDay, daysInPeriod);
        var year = firstYear + (periods * Period);
        var start = periods * daysInPeriod;
        var daysInWeek = periods * years.Sum(DaysInWeekOf);
        for (; start + DaysOf(year) <= gameDay; year++)
        {
            start += DaysOf(year);
            daysInWeek += DaysInWeekOf(year);
        }

        return (year, start, daysInWeek);
    }

    // Those of the day's year, the one before and the one after, in order.
    private List<(long Day, int Index)> SeasonStartsAround(long gameDay)
    {
        var (year, start, _) = YearOf(gameDay);
        (long Year, long Start)[] years = [(year - 1, start - DaysOf(year - 1)), (year, start), (year + 1, start + DaysOf(year))];
        var starts = years.SelectMany(each =>
            seasons.Select((season, index) => (each.Start + DaysBeforeMonth(each.Year, season.Month - 1) + season.Day - 1, index)));
        return [.. starts.OrderBy(each => each)];
    }
}
