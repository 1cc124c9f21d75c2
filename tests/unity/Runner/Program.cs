using System.Diagnostics;
using System.Globalization;
using System.Reflection;

namespace Shichen.Tests;

/// <summary>Runs each public static method of each class named *Tests, or those whose name holds every argument.</summary>
internal static class Program
{
    private static int Main(string[] args)
    {
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.InvariantCulture;

        // Each daemon's log blocks a thread of the pool, which would otherwise grow too slowly for the proxies.
        ThreadPool.SetMinThreads(64, 64);
        var tests = typeof(Program).Assembly.GetTypes()
            .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
            .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
            .Where(test => args.All(NameOf(test).Contains))
            .ToList();
        var byWaiting = tests.ToLookup(test => test.IsDefined(typeof(WaitsAttribute)));
        var failed = FailuresSideBySide(byWaiting[true]) + byWaiting[false].Count(test => !Passes(test));
        Console.WriteLine($"{tests.Count - failed} passed, {failed} failed");
        return failed == 0 && tests.Count > 0 ? 0 : 1;
    }

    private static int FailuresSideBySide(IEnumerable<MethodInfo> tests)
    {
        var runs = tests.Select(test => Task.Factory.StartNew(() => Passes(test), TaskCreationOptions.LongRunning));
        return Task.WhenAll(runs).Result.Count(passed => !passed);
    }

    private static string NameOf(MethodInfo test) => $"{test.DeclaringType!.Name}.{test.Name}";

    private static bool Passes(MethodInfo test)
    {
        var elapsed = Stopwatch.StartNew();
        try
        {
            ((Action)test.CreateDelegate(typeof(Action)))();
            Console.WriteLine($"ok     {NameOf(test)} ({elapsed.Elapsed.TotalSeconds:F1} s)");
            return true;
        }
        catch (Exception error)
        {
            Console.WriteLine($"FAILED {NameOf(test)}\n{error}");
            return false;
        }
    }
}

/// <summary>
/// Marks a test that waits for seconds on the follower's own timers. All such tests run side by side, before the others,
/// so they may neither count threads nor share the state of Unity's stand-ins.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class WaitsAttribute : Attribute;
