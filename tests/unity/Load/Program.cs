using System.Globalization;
using System.Security.Cryptography.X509Certificates;

namespace Shichen.Load;

/// <summary>
/// Many real followers in one process, for the benchmark, until it is ended. Its arguments are an address and a count.
/// At an https:// address they trust the cert.pem in the working folder.
/// </summary>
internal static class Program
{
    /// <summary>Followers start in groups, so that none times out while the daemon serves the others.</summary>
    private const int GroupSize = 50;

    private static readonly TimeSpan PollInterval = TimeSpan.FromMilliseconds(10);

    /// <summary>A game pumps in every frame, but one core cannot do that for thousands.</summary>
    private static readonly TimeSpan PumpInterval = TimeSpan.FromSeconds(1);

    private static int Main(string[] args)
    {
        if (args is not [var address, var digits] || !int.TryParse(digits, CultureInfo.InvariantCulture, out var count))
        {
            Console.Error.WriteLine("want an address and a count");
            return 2;
        }

        var options = OptionsFor(address);
        var followers = new List<Follower>();
        while (followers.Count < count)
        {
            followers.AddRange(StartGroup(options, Math.Min(GroupSize, count - followers.Count)));
        }

        Console.WriteLine("all are connected");
        while (true)
        {
            followers.ForEach(follower => follower.Pump());
            Thread.Sleep(PumpInterval);
        }
    }

    private static FollowerOptions OptionsFor(string address)
    {
        var options = new FollowerOptions { Addresses = [address], Locales = ["de"] };
        if (address.StartsWith("https://", StringComparison.Ordinal))
        {
            using var trusted = X509CertificateLoader.LoadCertificateFromFile("cert.pem");
            var trustedBytes = trusted.RawData;
            options.ValidateCertificate = (_, presented, _, _) => presented?.GetRawCertData().SequenceEqual(trustedBytes) == true;
        }

        return options;
    }

    private static List<Follower> StartGroup(FollowerOptions options, int size)
    {
        var group = Enumerable.Range(0, size).Select(_ => new Follower(options)).ToList();
        while (!group.All(follower => follower.Connection.State == ConnectionState.Connected))
        {
            Thread.Sleep(PollInterval);
        }

        return group;
    }
}
