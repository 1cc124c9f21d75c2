namespace Shichen.Tests;

internal static class Readings
{
    public static List<CycleState> Cycles(this Reading reading) => [.. Enumerable.Range(0, reading.CycleCount).Select(reading.GetCycle)];
}
