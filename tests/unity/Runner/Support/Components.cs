using System.Reflection;

namespace Shichen.Tests;

/// <summary>Sets a component's fields, and sends its messages, as Unity would.</summary>
internal static class Components
{
    private const BindingFlags Private = BindingFlags.Instance | BindingFlags.NonPublic;

    public static MinimapClock Enabled(string[] addresses, params (string Name, object Value)[] fields)
    {
        var clock = new MinimapClock();
        foreach (var (name, value) in fields.Append(("addresses", addresses)))
        {
            typeof(MinimapClock).GetField(name, Private)!.SetValue(clock, value);
        }

        Send(clock, "OnEnable");
        return clock;
    }

    public static object? Send(MinimapClock clock, string message, params object[] arguments) =>
        typeof(MinimapClock).GetMethod(message, Private)!.Invoke(clock, arguments);

    /// <summary>Sends Update with no allocation of its own.</summary>
    public static Action UpdateOf(MinimapClock clock) =>
        (Action)typeof(MinimapClock).GetMethod("Update", Private)!.CreateDelegate(typeof(Action), clock);
}
