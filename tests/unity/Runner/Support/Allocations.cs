namespace Shichen.Tests;

internal static class Allocations
{
    // Both runtimes have this method, but .NET Standard 2.0 does not.
    private static readonly Func<long> BytesOfThisThread =
        (Func<long>)typeof(GC).GetMethod("GetAllocatedBytesForCurrentThread")!.CreateDelegate(typeof(Func<long>));

    /// <summary>How many bytes the action allocates on this thread.</summary>
    public static long During(Action action)
    {
        var before = BytesOfThisThread();
        action();
        return BytesOfThisThread() - before;
    }
}
