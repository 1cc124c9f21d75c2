#nullable enable

using System;

namespace Shichen
{
    /// <summary>Explains an HTTP answer that is not gRPC-Web. It quotes nothing of it, since the words go into logs and UIs.</summary>
    internal static class ForeignAnswer
    {
        public static string Explain(HttpResponse http) => FormattableString.Invariant($"the answer is HTTP {http.Status}: {LikelyCause(http)}");

        private static string LikelyCause(HttpResponse http) => http.Status switch
        {
            200 when http.HeaderHas("content-type", "html") =>
                "a web page came instead of gRPC-Web; is this the daemon's public port, or does the network want a login?",
            >= 300 and < 400 => "a redirect, which is not followed; give the final address, perhaps with https://",
            401 or 403 or 407 => "a proxy or a firewall denies access",
            404 => "nothing serves this path; is this the daemon's public port, and does each proxy pass /shichen.v1.ClockService/ on?",
            429 => "a proxy limits the rate of calls",
            502 => "a proxy cannot reach the daemon",
            503 => "a proxy has no daemon available",
            504 => "a proxy gave up waiting for the daemon",
            _ => "it is not gRPC-Web; is this the daemon's public port?",
        };
    }
}
