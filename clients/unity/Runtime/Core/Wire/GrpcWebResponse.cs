#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.Text;

namespace Shichen
{
    /// <summary>
    /// The messages in a gRPC-Web response, and the status after them. It throws as <see cref="HttpResponse"/> does,
    /// and a <see cref="StatusException"/> for a status other than OK.
    /// </summary>
    internal sealed class GrpcWebResponse
    {
        private const int LongestFrame = 8 * 1024 * 1024;
        private const int LongestTrailers = 64 * 1024;
        private const int MessageFrame = 0;
        private const int TrailersFrame = 0x80;

        private readonly HttpResponse http;

        public GrpcWebResponse(HttpResponse http)
        {
            this.http = http;

            // A call that fails at once has its status among the headers.
            if (http.Headers.ContainsKey("grpc-status"))
            {
                ThrowUnlessOk(http.Headers);
            }

            if (http.Status != 200 || !http.HeaderHas("content-type", "application/grpc-web"))
            {
                throw new InvalidDataException(ForeignAnswer.Explain(http));
            }
        }

        /// <summary>Null when the call has ended well.</summary>
        public byte[]? ReadMessage()
        {
            var kind = ReadByte();
            if (kind is not (MessageFrame or TrailersFrame))
            {
                throw new InvalidDataException("the answer has a compressed or unknown frame");
            }

            var length = (ReadByte() << 24) | (ReadByte() << 16) | (ReadByte() << 8) | ReadByte();
            if (length is < 0 or > LongestFrame)
            {
                throw new InvalidDataException("the answer has a message of over 8 MiB");
            }

            if (kind == TrailersFrame && length > LongestTrailers)
            {
                throw new InvalidDataException("the answer has trailers of over 64 KiB");
            }

            var frame = new byte[length];
            for (var index = 0; index < length; index++)
            {
                frame[index] = ReadByte();
            }

            if (kind == MessageFrame)
            {
                return frame;
            }

            ThrowUnlessOk(HttpResponse.ParseHeaders(Encoding.UTF8.GetString(frame).Split('\n')));
            return http.ReadByte() < 0 ? null : throw new InvalidDataException("the answer goes on after its status");
        }

        public byte[] ReadOnlyMessage() => ReadMessage() is { } message && ReadMessage() is null
            ? message
            : throw new InvalidDataException("the answer is not one message");

        private static void ThrowUnlessOk(Dictionary<string, string> headers)
        {
            var code = headers.TryGetValue("grpc-status", out var given) ? given : "missing";
            if (code != "0")
            {
                var hasMessage = headers.TryGetValue("grpc-message", out var message) && message.Length > 0;
                throw new StatusException(code, hasMessage ? Uri.UnescapeDataString(message) : null);
            }
        }

        private byte ReadByte() =>
            http.ReadByte() is var next and >= 0 ? (byte)next : throw new EndOfStreamException("the answer ends early");
    }

    /// <summary>A gRPC status other than OK.</summary>
    internal sealed class StatusException : IOException
    {
        private const string InvalidArgument = "3";
        private const string NotFound = "5";
        private const string Unimplemented = "12";

        public StatusException(string code, string? message)
            : base(message ?? $"the gRPC status is {code}")
        {
            State = code is InvalidArgument or NotFound or Unimplemented ? ConnectionState.Refused : ConnectionState.Disconnected;
        }

        /// <summary>What it means for the connection.</summary>
        public ConnectionState State { get; }
    }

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
