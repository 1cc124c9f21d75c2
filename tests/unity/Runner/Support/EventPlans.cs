namespace Shichen.Tests;

/// <summary>Plans with daily events that need no daemon. A game minute takes a real second, from server time 0 on.</summary>
internal static class EventPlans
{
    public static Plan Daily(params (string Name, int StartMinute, int EndMinute)[] events)
    {
        var always = new EventConditions([], [], [], [], []);
        var rules = events.Select((each, index) => new EventRule(new Named(index + 1, each.Name, each.Name), each.StartMinute, each.EndMinute, null, always));
        var timeline = new Timeline(new Leg(UnixTime.Earliest, 0, 0, 60, 1));
        return new Plan(timeline, Daylight.Standard, Labels.Builtin, new Almanac(1, null, [], [.. rules]), DateTexts.None, 0, 0, 0);
    }

    public static Reading AtMinute(this Plan plan, long minute, long jumpId = 0) =>
        new(plan, minute * Nanos.Second, minute * Nanos.Minute, jumpId);
}
