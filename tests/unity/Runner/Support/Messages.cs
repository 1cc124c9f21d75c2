using System.Text.Json;

namespace Shichen.Tests;

/// <summary>Protobuf's JSON as the binary messages that the package reads.</summary>
internal static class Messages
{
    public static byte[] PlanResponse(JsonElement plan) => new ProtoWriter().Delimited(1, Encode(plan, PlanFields)).ToArray();

    public static byte[] LabelsResponse(JsonElement labels) => new ProtoWriter().Delimited(2, Encode(labels, LabelsFields)).ToArray();

    public static byte[] ServerTimeResponse(JsonElement response) => Encode(response, ServerTimeFields);

    public static long Time(JsonElement text) => Nanos.FromUtc(text.GetDateTimeOffset().UtcDateTime);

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

    private static byte[] Encode(JsonElement message, string[] fields)
    {
        var writer = new ProtoWriter();
        foreach (var field in message.EnumerateObject())
        {
            JsonElement[] values = field.Value.ValueKind == JsonValueKind.Array ? [.. field.Value.EnumerateArray()] : [field.Value];
            foreach (var value in values)
            {
                Write(writer, Array.IndexOf(fields, field.Name) + 1, field.Name, value);
            }
        }

        return writer.ToArray();
    }

    private static ProtoWriter Write(ProtoWriter writer, int number, string name, JsonElement value) => name switch
    {
        "legs" or "daylight" or "labels" => writer.Delimited(number, Encode(value, FieldsOf(name))),
        "world" or "locale" or "branchNames" or "texts" => writer.Text(number, value.GetString()!),
        "serverTime" or "startTime" or "anchorTime" => writer.Time(number, Time(value)),

        // The package does not read it.
        "syncState" => writer,
        _ => writer.Number(number, long.Parse(value.ToString())),
    };
}
