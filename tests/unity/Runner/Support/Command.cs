using System.Diagnostics;
using System.Text;

namespace Shichen.Tests;

/// <summary>Runs another program. No argument may hold a quote.</summary>
internal static class Command
{
    public static Process Start(string program, params string[] arguments) => Process.Start(new ProcessStartInfo
    {
        FileName = program,
        Arguments = string.Join(" ", arguments.Select(argument => $"\"{argument}\"")),
        UseShellExecute = false,
        RedirectStandardError = true,
        RedirectStandardOutput = true,
        StandardOutputEncoding = Encoding.UTF8,
    });

    /// <summary>What it prints. It must succeed.</summary>
    public static string Run(string program, params string[] arguments)
    {
        using var process = Start(program, arguments);
        var errors = process.StandardError.ReadToEndAsync();
        var output = process.StandardOutput.ReadToEnd();
        process.WaitForExit();
        Check.That(process.ExitCode == 0, $"{program} {string.Join(" ", arguments)} succeeds: {errors.Result}");
        return output;
    }
}
