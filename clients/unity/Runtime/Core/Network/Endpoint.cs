#nullable enable

using System;

namespace Shichen
{
    /// <summary>A daemon's public port, from an address as people write it.</summary>
    internal sealed class Endpoint
    {
        private Endpoint(string address, Uri url, Trust trust)
        {
            Address = address;
            Url = url;
            Trust = trust;
        }

        public string Address { get; }

        public Uri Url { get; }

        public Trust Trust { get; }

        public bool HasTls => Url.Scheme == Uri.UriSchemeHttps;

        /// <summary>As DNS and TLS want it: in ASCII, and without an IPv6 address's brackets.</summary>
        public string Host => Url.IdnHost.Trim('[', ']');

        /// <summary>As the Host header wants it.</summary>
        public string Authority => Url.HostNameType == UriHostNameType.IPv6
            ? Url.Authority
            : Host + (Url.IsDefaultPort ? "" : FormattableString.Invariant($":{Url.Port}"));

        public static Endpoint Parse(string? address, Trust trust)
        {
            var text = address?.Trim() ?? "";
            var hasScheme = text.Contains("://");
            var hasPort = text.Contains(":") && ushort.TryParse(text.Substring(text.LastIndexOf(':') + 1), out _);
            var endpoint = (hasScheme || hasPort)
                && Uri.TryCreate(hasScheme ? text : "http://" + text, UriKind.Absolute, out var url)
                && url.Scheme is "http" or "https"
                ? new Endpoint(text, url, trust)
                : throw new ArgumentException($"the address is \"{address}\": want HOST:PORT, or an http:// or https:// URL");

            // Whoever gives a pin counts on it, and plain HTTP would ignore it.
            return endpoint.HasTls || !trust.HasPins
                ? endpoint
                : throw new ArgumentException($"the address is \"{address}\": with a pinned certificate, want an https:// URL");
        }

        public string PathOf(string method) => $"{Url.AbsolutePath.TrimEnd('/')}/shichen.v1.ClockService/{method}";
    }
}
