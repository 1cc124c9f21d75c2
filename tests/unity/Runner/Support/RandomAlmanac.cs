namespace Shichen.Tests;

/// <summary>A valid almanac with a calendar, cycles and events, and date texts.</summary>
internal sealed class RandomAlmanac
{
    public RandomAlmanac(Random random)
    {
        Calendar = new RandomCalendar(random);
        Cycles = [.. Enumerable.Range(0, random.Next(1, 4)).Select(index => new RandomCycle(random, $"cycle {index}"))];
        Events = [.. Enumerable.Range(1, random.Next(1, 6)).Select(number => new RandomEvent(random, number, Calendar, Cycles))];

        // Fields may come in any order, so the events come before what they refer to.
        var almanac = new ProtoWriter().Number(1, 1);
        Events.ForEach(each => almanac.Delimited(4, each.Encode()));
        almanac.Delimited(2, Calendar.Encode());
        Cycles.ForEach(cycle => almanac.Delimited(3, cycle.Encode()));
        Response = new ProtoWriter().Delimited(3, almanac.ToArray()).ToArray();

        FirstDay = random.OneOf(long.MinValue, long.MaxValue, random.Int64(), RandomDay(random));
        Texts = random.ListOf(0, 4, random.Text);
        var texts = new ProtoWriter().Number(1, 1).Number(2, FirstDay);
        Texts.ForEach(text => texts.Text(3, text));
        TextsResponse = new ProtoWriter().Delimited(4, texts.ToArray()).ToArray();
    }

    /// <summary>The almanac, as a part of WatchPlan.</summary>
    public byte[] Response { get; }

    /// <summary>The date texts, as a part of WatchPlan.</summary>
    public byte[] TextsResponse { get; }

    public RandomCalendar Calendar { get; }

    public List<RandomCycle> Cycles { get; }

    public List<RandomEvent> Events { get; }

    public long FirstDay { get; }

    public List<string> Texts { get; }

    /// <summary>As far as any plan can lead.</summary>
    public static long RandomDay(Random random) => random.OneOf(random.Between(-20, 20), random.Between(-22_000_000_000_000, 22_000_000_000_000));

    /// <summary>A stream that has had both parts, and the built-in labels.</summary>
    public ReceivedParts Read()
    {
        var parts = new ReceivedParts { Labels = Labels.Builtin };
        parts.Take(Response);
        parts.Take(TextsResponse);
        return parts;
    }
}
