namespace Shichen.Tests;

/// <summary>The limits of an almanac that the shared traces leave out: each is accepted, and one more is refused.</summary>
internal static class AlmanacLimitTests
{
    private const long Billion = 1_000_000_000;

    public static void ListsAreAsLongAsTheProtoSays()
    {
        CheckLimit(400, count => Calendar(months: count));
        CheckLimit(400, count => Calendar(weekdays: count));
        CheckLimit(400, count => Calendar(days: 500, seasons: count));
        CheckLimit(16, count => Calendar(leapRules: Repeated(count, _ => "4")));
        CheckLimit(400, count => Cycles(Cycle(phases: count)));
        CheckLimit(16, count => Cycles(Repeated(count, number => Cycle(name: $"{number:00}"))));
        CheckLimit(1000, count => Events(Repeated(count, number => Event(number))));
        CheckLimit(400, count => EventWith($"\"days\": [{Repeated(count, day => $"{day}")}]"));
    }

    public static void NumbersAreAsLargeAsTheProtoSays()
    {
        CheckLimit(1_000_000, days => Calendar(days: days));
        CheckLimit(Billion, year => Calendar(firstYear: -year));
        CheckLimit(Billion, rule => Calendar(leapRules: $"{-rule}"));
        CheckLimit(Billion, days => Cycles(Cycle(lasts: $$"""{"days": {{days}}}""")));
        CheckLimit(Billion / 2, days => Cycles(Cycle(phases: 2, lasts: $$"""{"days": {{days}}}""")));
        CheckLimit(Nanos.Day - 1, nanos => Cycles(Cycle(lasts: $$"""{"nanos": {{nanos}}}""")));
        CheckRefused(Calendar(leapRules: $"{int.MinValue}"));
    }

    public static void AnEventsNumbersAreThoseThatItsAlmanacHas()
    {
        CheckLimit(1439, minute => EventWith($"\"startMinute\": {minute}"));
        CheckLimit(1439, minute => EventWith($"\"endMinute\": {minute}"));
        CheckLimit(4, period => EventWith($"\"period\": {period}"));
        CheckLimit(7, weekday => EventWith($"\"weekdays\": [{weekday}]"));
        CheckLimit(12, month => EventWith($"\"months\": [{month}]"));
        CheckLimit(4, season => EventWith($"\"seasons\": [{season}]"));
        CheckLimit(1_000_000, day => EventWith($"\"days\": [{day}]"));
        CheckLimit(2, cycle => EventWithPhases((cycle, 1)));
        CheckLimit(3, phase => EventWithPhases((1, phase)));
        CheckRefused(EventWith("\"startMinute\": -1"));
        CheckRefused(EventWith("\"days\": [0]"));
        CheckRefused(EventWithPhases((0, 1)));
        CheckRefused(Events(Event(2)));
    }

    public static void AnEventsListsAscendWithNoRepeat()
    {
        CheckLimit(1, first => EventWith($"\"days\": [{first}, 2]"));
        CheckLimit(1, first => EventWithPhases((first, 1), (2, 1)));
        CheckRefused(EventWithPhases((2, 1), (1, 1)));
    }

    public static void CyclesAreInTheOrderOfTheirNamesInUtf8()
    {
        string[] names = ["Moon", "moon", "moon-2", "\uff2d", "\U0001F319"];
        Check.That(Read(Cycles(string.Join(",", names.Select(name => Cycle(name))))).Cycles.Select(cycle => cycle.Name).SequenceEqual(names));
        CheckRefused(Cycles($"{Cycle("tide")}, {Cycle("moon")}"));
        CheckRefused(Cycles($"{Cycle("moon")}, {Cycle("moon")}"));
    }

    public static void ANumberMustBeItsPlace() => CheckRefused(Calendar(months: 2).Replace("\"number\": 2", "\"number\": 3"));

    public static void TheLargestCalendarDoesNotOverflow()
    {
        // Each year has 4e8 days, or 400 in a leap year. Of these years, only -1e9 is one.
        var calendar = Read(Calendar(firstYear: -Billion, leapRules: $"{Billion}", months: 400, days: 1_000_000, weekdays: 7)).Calendar!;
        const long Day = 400 + (50_000 * 400_000_000L) + 2_000_004;
        var date = calendar.DateOn(Day, DateTexts.None);
        Check.Equal((-Billion + 50_001, 3, 5, (Day % 7) + 1), (date.Year, date.Month.Number, date.Day, date.Weekday!.Value.Number));

        var before = calendar.DateOn(-1, DateTexts.None);
        Check.Equal((-Billion - 1, 400, 1_000_000, 7), (before.Year, before.Month.Number, before.Day, before.Weekday!.Value.Number));
    }

    private static void CheckLimit(long limit, Func<long, string> almanacWith)
    {
        Check.Equal(1UL, Read(almanacWith(limit)).Id);
        CheckRefused(almanacWith(limit + 1));
    }

    private static void CheckRefused(string almanac) => Check.Throws<InvalidDataException>(() => Read(almanac));

    private static Almanac Read(string almanac)
    {
        var parts = new ReceivedParts();
        parts.Take(Messages.PartResponse("almanac", Json.Parse(almanac)));
        return parts.Almanac!;
    }

    private static string Repeated(long count, Func<int, string> itemAt) => string.Join(",", Enumerable.Range(1, (int)count).Select(itemAt));

    private static string Name(int number) => $$"""{"number": {{number}}}""";

    private static string Calendar(long firstYear = 1, string leapRules = "", long months = 1, long days = 1, long weekdays = 0, long seasons = 0)
    {
        return $$"""
            { "id": 1, "calendar": {
                "firstYear": {{firstYear}}, "leapYears": [{{leapRules}}], "firstWeekday": 1,
                "months": [{{Repeated(months, Month)}}], "weekdays": [{{Repeated(weekdays, Name)}}], "seasons": [{{Repeated(seasons, Season)}}]
            } }
            """;

        string Month(int number) => $$"""{"name": {{Name(number)}}, "days": {{days}}, "daysInLeapYear": 1, "inWeek": true}""";

        static string Season(int number) => $$"""{"name": {{Name(number)}}, "daylight": {"sunset": 1200}, "startMonth": 1, "startDay": {{number}}}""";
    }

    private static string Events(string events)
    {
        var calendar = Calendar(months: 12, days: 30, weekdays: 7, seasons: 4);
        var cycles = $"{Cycle("moon", phases: 3)}, {Cycle("tide")}";
        return calendar.Replace("\"id\": 1,", $"\"id\": 1, \"cycles\": [{cycles}], \"events\": [{events}],");
    }

    private static string Event(int number, string field = "\"period\": 0") => $$"""{"name": {"number": {{number}}, "name": "{{number:0000}}"}, {{field}}}""";

    private static string EventWith(string field) => Events(Event(1, field));

    private static string EventWithPhases(params (long Cycle, long Phase)[] conditions)
    {
        var messages = conditions.Select(each => $$"""{"cycle": {{each.Cycle}}, "phases": [{{each.Phase}}]}""");
        return EventWith($"\"cycles\": [{string.Join(",", messages)}]");
    }

    private static string Cycles(string cycles) => $$"""{"id": 1, "cycles": [{{cycles}}]}""";

    private static string Cycle(string name = "moon", long phases = 1, string lasts = """{"days": 1}""")
    {
        return $$"""{"name": "{{name}}", "offset": {}, "phases": [{{Repeated(phases, Phase)}}]}""";

        string Phase(int number) => $$"""{"name": {{Name(number)}}, "lasts": {{lasts}}}""";
    }
}
