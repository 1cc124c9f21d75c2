namespace Shichen.Tests;

/// <summary>Protobuf's JSON as the binary messages that the package reads.</summary>
internal static class Messages
{
    // Each lists a message's fields by number, from 1. One that is no number has its type after a colon.
    private static readonly Dictionary<string, string> Fields = new()
    {
        ["WatchPlanResponse"] = "plan:Plan labels:Labels almanac:Almanac dateTexts:DateTexts",
        ["GetServerTimeResponse"] = "serverTime:time stepId",
        ["Plan"] = "world:text locale:text legs:Leg daylight:Daylight labelsId serverTime:time stepId timezoneBiasMinutes "
            + "syncState:unread jumpId revision almanacId dateTextsId slewNanos:zigzag startTime:time",
        ["Leg"] = "startTime:time anchorTime:time anchorDay anchorNanos rateNumerator rateDenominator pace:Stretch",
        ["Stretch"] = "startMinute realNanos",
        ["Daylight"] = "dawnStart dawnEnd duskStart duskEnd sunrise sunset",
        ["Labels"] = "id branchNames:text labels:Label",
        ["Label"] = "startMinute texts:text",
        ["Almanac"] = "id calendar:Calendar cycles:Cycle events:Event",
        ["Calendar"] = "firstYear leapYears months:Month weekdays:Named firstWeekday seasons:Season",
        ["Named"] = "number name:text text:text",
        ["Month"] = "name:Named days daysInLeapYear inWeek:bool",
        ["Season"] = "name:Named startMonth startDay daylight:Daylight",
        ["Cycle"] = "name:text phases:Phase offset:GameSpan daily:bool",
        ["Phase"] = "name:Named lasts:GameSpan",
        ["Event"] = "name:Named startMinute endMinute period:period weekdays months seasons days cycles:PhaseCondition",
        ["PhaseCondition"] = "cycle phases",
        ["GameSpan"] = "days nanos",
        ["DateTexts"] = "id firstDay texts:text",
    };

    private static readonly string[] Periods = ["PERIOD_UNSPECIFIED", "PERIOD_MORNING", "PERIOD_DAY", "PERIOD_DUSK", "PERIOD_NIGHT"];

    /// <summary>A response of WatchPlan. `part` is its field's name.</summary>
    public static byte[] PartResponse(string part, Json message) => WriteField(new ProtoWriter(), "WatchPlanResponse", part, message).ToArray();

    public static byte[] ServerTimeResponse(Json response) => Encode("GetServerTimeResponse", response);

    public static long Time(Json text) => Nanos.FromUtc(text.AsUtc());

    public static long Zigzag(long number) => (number << 1) ^ (number >> 63);

    private static byte[] Encode(string type, Json message)
    {
        var writer = new ProtoWriter();
        foreach (var field in message.Children)
        {
            var values = field.IsArray ? field.Children : [field];
            values.ForEach(value => WriteField(writer, type, field.Name, value));
        }

        return writer.ToArray();
    }

    private static ProtoWriter WriteField(ProtoWriter writer, string messageType, string name, Json value)
    {
        var fields = Fields[messageType].Split(' ').Select(field => field.Split(':')).ToList();
        var number = fields.FindIndex(field => field[0] == name) + 1;
        Check.That(number > 0, $"{messageType} has a field {name}");
        return fields[number - 1].ElementAtOrDefault(1) switch
        {
            null => writer.Number(number, value.AsLong()),
            "zigzag" => writer.Number(number, Zigzag(value.AsLong())),
            "bool" => writer.Number(number, value.AsBool() ? 1 : 0),
            "period" => writer.Number(number, value.IsString ? Array.IndexOf(Periods, value.Text) : value.AsLong()),
            "text" => writer.Text(number, value.Text),
            "time" => writer.Time(number, Time(value)),
            "unread" => writer,
            var type => writer.Delimited(number, Encode(type, value)),
        };
    }
}
