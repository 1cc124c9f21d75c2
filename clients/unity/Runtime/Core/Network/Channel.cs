#nullable enable

using System;
using System.Linq;
using System.Text;
using System.Threading;

namespace Shichen
{
    /// <summary>
    /// Calls ClockService over gRPC-Web, one call at a time. It speaks HTTP/1.1 itself: Mono's HttpClient shares a
    /// limit of two connections per host with the rest of the game, and cannot cancel a read.
    /// </summary>
    internal sealed class Channel : IDisposable
    {
        private readonly Endpoint endpoint;
        private readonly CancellationToken stop;
        private TcpConnection? connection;

        public Channel(Endpoint endpoint, CancellationToken stop)
        {
            this.endpoint = endpoint;
            this.stop = stop;
        }

        /// <summary>Whether it holds a connection, which the other side may have closed since.</summary>
        public bool IsOpen => connection is not null;

        /// <summary>Calls connect by themselves. This keeps the handshake out of a round trip that is timed.</summary>
        public TcpConnection Connect() => connection ??= new TcpConnection(endpoint, stop);

        /// <summary>Reads the response to its end, so that the next call can use the same connection.</summary>
        public byte[] Call(string method, byte[] request)
        {
            var http = Send(method, request);
            var message = new GrpcWebResponse(http).ReadOnlyMessage();
            if (http.ClosesConnection)
            {
                Close();
            }

            return message;
        }

        public GrpcWebResponse Start(string method, byte[] request) => new(Send(method, request));

        /// <summary>The next call opens a new connection.</summary>
        public void Close()
        {
            connection?.Dispose();
            connection = null;
        }

        public void Dispose() => Close();

        private HttpResponse Send(string method, byte[] request)
        {
            var body = Requests.Framed(request);
            var head = $"POST {endpoint.PathOf(method)} HTTP/1.1\r\n"
                + $"Host: {endpoint.Authority}\r\n"
                + "Content-Type: application/grpc-web+proto\r\n"
                + "X-Grpc-Web: 1\r\n"
                + FormattableString.Invariant($"Content-Length: {body.Length}\r\n\r\n");
            var open = Connect();
            open.Send(method, Encoding.ASCII.GetBytes(head).Concat(body).ToArray());
            return new HttpResponse(open.ReadByte);
        }
    }
}
