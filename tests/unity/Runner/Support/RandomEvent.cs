using System.Numerics;

namespace Shichen.Tests;

/// <summary>A valid event of a calendar and its cycles, and the minutes at which it must start and end.</summary>
internal sealed class RandomEvent
{
    private readonly long startMinute;
    private readonly long endMinute;

    // As in the proto: 0 is none, and 1 to 4 are morning to night.
    private readonly int period;

    // Weekdays, months, seasons and days of the month, as the message's fields 5 to 8.
    private readonly List<int>[] dateConditions;
    private readonly List<(int Number, RandomCycle Cycle, List<int> Phases)> cycleConditions;

    public RandomEvent(Random random, int number, RandomCalendar calendar, List<RandomCycle> cycles)
    {
        Name = new Named(number, $"event {number}", random.Text());
        startMinute = random.Between(0, GameTime.MinutesPerDay - 1);
        endMinute = random.Between(0, GameTime.MinutesPerDay - 1);
        period = random.OneOf(0, random.Next(1, 5));
        int[] counts = [calendar.WeekdayCount, calendar.MonthCount, calendar.SeasonCount, 3];
        dateConditions = [.. counts.Select(count => random.Next(5) == 0 ? SomeOf(random, count) : [])];
        cycleConditions = [.. cycles
            .Select((cycle, index) => (Number: index + 1, Cycle: cycle, Phases: SomeOf(random, cycle.PhaseCount)))
            .Where(condition => condition.Phases.Count > 0 && random.Next(4) == 0)];
    }

    public Named Name { get; }

    public byte[] Encode()
    {
        var message = new ProtoWriter().Delimited(1, Name.Encode()).Number(2, startMinute).Number(3, endMinute).Number(4, period);
        for (var index = 0; index < dateConditions.Length; index++)
        {
            dateConditions[index].ForEach(number => message.Number(5 + index, number));
        }

        foreach (var (number, _, phases) in cycleConditions)
        {
            // A number under 128 is packed as one byte.
            message.Delimited(9, new ProtoWriter().Number(1, number).Delimited(2, [.. phases.Select(phase => (byte)phase)]).ToArray());
        }

        return message.ToArray();
    }

    /// <summary>`daylight` has the minutes of a Daylight message, the first four of which start the periods.</summary>
    public bool MayStartAt(int minuteOfDay, long[] daylight) => minuteOfDay == (period == 0 ? startMinute : daylight[period - 1]);

    public bool EndsAt(int minuteOfDay, long[] daylight) => minuteOfDay == (period == 0 ? endMinute : daylight[period % 4]);

    public bool ConditionsHold(long minute, (long Year, Named Month, int Day, Named? Weekday, Named? Season) date)
    {
        int?[] numbers = [date.Weekday?.Number, date.Month.Number, date.Season?.Number, date.Day];
        return dateConditions.Zip(numbers, (allowed, number) => allowed.Count == 0 || allowed.Any(each => each == number)).All(holds => holds)
            && cycleConditions.All(each => each.Phases.Contains(each.Cycle.PhaseAt((BigInteger)minute * Nanos.Minute).Number));
    }

    private static List<int> SomeOf(Random random, int count) => [.. Enumerable.Range(1, count).Where(_ => random.Next(3) > 0)];
}
