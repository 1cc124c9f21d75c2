#nullable enable

#if UNITY_WEBGL && !UNITY_EDITOR
using System;
using System.Collections.Generic;
using System.IO;
using UnityEngine;
using UnityEngine.Networking;

namespace Shichen
{
    /// <summary>One call of ClockService over gRPC-Web, which the browser makes while the frames go on.</summary>
    internal sealed class WebCall : IDisposable
    {
        // No answer can come in while a frame runs, so one that loads a scene counts only this much towards the timeout.
        private const long LongestFrame = Nanos.Second;

        private readonly Endpoint endpoint;
        private readonly string method;
        private readonly long timeout;
        private readonly UnityWebRequest request;
        private long lastLook = Nanos.Monotonic();
        private long waited;

        public WebCall(Endpoint endpoint, string method, byte[] message, long timeout)
        {
            this.endpoint = endpoint;
            this.method = method;
            this.timeout = timeout;
            var url = $"{endpoint.Url.Scheme}://{endpoint.Authority}{endpoint.PathOf(method)}";
            request = new UnityWebRequest(url, "POST", new DownloadHandlerBuffer(), new UploadHandlerRaw(Requests.Framed(message)));
            try
            {
                request.SetRequestHeader("Content-Type", "application/grpc-web+proto");
                request.SetRequestHeader("X-Grpc-Web", "1");
                request.SendWebRequest();
            }
            catch
            {
                request.Dispose();
                throw;
            }
        }

        /// <summary>The response's message, or null while there is still time for it. It throws if the call has failed.</summary>
        public byte[]? Answer()
        {
            if (!request.isDone)
            {
                var now = Nanos.Monotonic();
                waited += Math.Min(now - lastLook, LongestFrame);
                lastLook = now;
                return waited < timeout
                    ? null
                    : throw new TimeoutException(FormattableString.Invariant($"timed out: no answer to {method} within {timeout / Nanos.Second} s"));
            }

            // Not by the status, since WebGL makes up a 500 for a call that got no answer.
            if (request.result == UnityWebRequest.Result.ConnectionError)
            {
                throw new IOException(LikelyCause());
            }

            var headers = request.GetResponseHeaders() ?? new Dictionary<string, string>();
            var http = new HttpResponse((int)request.responseCode, headers, request.downloadHandler.data ?? Array.Empty<byte>());
            return new GrpcWebResponse(http).ReadOnlyMessage();
        }

        /// <summary>It aborts a call that is under way.</summary>
        public void Dispose() => request.Dispose();

        // A browser does not tell a page why a call failed.
        private string LikelyCause()
        {
            var hasPage = Uri.TryCreate(Application.absoluteURL, UriKind.Absolute, out var page);
            var origin = hasPage ? $"\"{page.Scheme}://{page.Authority}\"" : "the page's origin";
            var usual = $"the daemon does not answer, or its server.allowed_origins lacks {origin}";
            var isMixed = hasPage && page.Scheme == Uri.UriSchemeHttps && !endpoint.HasTls;
            return isMixed ? $"an https: page needs an https:// address in most browsers; otherwise {usual}" : usual;
        }
    }
}
#endif
