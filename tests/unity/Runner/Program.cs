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
        var tests = typeof(Program).Assembly.GetTypes()
            .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
            .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
            .Select(method => (Name: $"{method.DeclaringType!.Name}.{method.Name}", Run: (Action)method.CreateDelegate(typeof(Action))))
            .Where(test => args.All(test.Name.Contains))
            .ToList();
        var failed = tests.Count(test => !Passes(test.Name, test.Run));
        Console.WriteLine($"{tests.Count - failed} passed, {failed} failed");
        return failed == 0 && tests.Count > 0 ? 0 : 1;
    }

    private static bool Passes(string name, Action test)
    {
        var elapsed = Stopwatch.StartNew();
        try
        {
            test();
            Console.WriteLine($"ok     {name} ({elapsed.Elapsed.TotalSeconds:F1} s)");
            return true;
        }
        catch (Exception error)
        {
            Console.WriteLine($"FAILED {name}\n{error}");
            return false;
        }
    }
}
