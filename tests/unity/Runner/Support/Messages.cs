namespace Shichen.Tests;

/// <summary>Protobuf's JSON as the binary messages that the package reads.</summary>
internal static class Messages
{
    public static byte[] PlanResponse(Json plan) => new ProtoWriter().Delimited(1, Encode(plan, PlanFields)).ToArray();

    public static byte[] LabelsResponse(Json labels) => new ProtoWriter().Delimited(2, Encode(labels, LabelsFields)).ToArray();

    public static byte[] ServerTimeResponse(Json response) => Encode(response, ServerTimeFields);

    public static long Time(Json text) => Nanos.FromUtc(text.AsUtc());

    // Each lists a message's fields by number, from 1.
    private static string[] PlanFields =>
        ["world", "locale", "legs", "daylight", "labelsId", "serverTime", "stepId", "timezoneBiasMinutes", "syncState", "jumpId", "revision"];

    private static string[] LabelsFields => ["id", "branchNames", "labels"];

    private static string[] ServerTimeFields => ["serverTime", "stepId"];

    private static string[] FieldsOf(string name) => name switch
    {
        "legs" => ["startTime", "anchorTime", "anchorDay", "anchorNanos", "rateNumerator", "rateDenominator"],
        "daylight" => ["dawnStart", "dawnEnd", "duskStart", "duskEnd", "sunrise", "sunset"],
        "labels" => ["startMinute", "texts"],
        _ => throw new InvalidOperationException($"{name} is no message"),
    };

    private static byte[] Encode(Json message, string[] fields)
    {
        var writer = new ProtoWriter();
        foreach (var field in message.Children)
        {
            var values = field.IsArray ? field.Children : [field];
            foreach (var value in values)
            {
                Write(writer, Array.IndexOf(fields, field.Name) + 1, field.Name, value);
            }
        }

        return writer.ToArray();
    }

    private static ProtoWriter Write(ProtoWriter writer, int number, string name, Json value) => name switch
    {
        "legs" or "daylight" or "labels" => writer.Delimited(number, Encode(value, FieldsOf(name))),
        "world" or "locale" or "branchNames" or "texts" => writer.Text(number, value.Text),
        "serverTime" or "startTime" or "anchorTime" => writer.Time(number, Time(value)),

        // The package does not read it.
        "syncState" => writer,
        _ => writer.Number(number, value.AsLong()),
    };
}
