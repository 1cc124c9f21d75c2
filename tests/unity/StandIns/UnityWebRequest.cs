// The members of UnityWebRequest that the package uses, as they behave in a WebGL player. There a browser makes the call,
// so the rules of CORS apply, and a failure does not say why.

using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace UnityEngine
{
    public static class Application
    {
        public static string absoluteURL => "https://game.example.com/play/index.html?level=1";
    }
}

namespace UnityEngine.Networking
{
    public class UploadHandler
    {
        internal byte[] Payload { get; set; } = Array.Empty<byte>();
    }

    public sealed class UploadHandlerRaw : UploadHandler
    {
        public UploadHandlerRaw(byte[] data) =>
            Payload = data.Length > 0 ? data : throw new ArgumentException("some versions of Unity refuse an empty payload");
    }

    public class DownloadHandler
    {
        /// <summary>It may be null for an empty body.</summary>
        public byte[]? data { get; internal set; }
    }

    public sealed class DownloadHandlerBuffer : DownloadHandler { }

    public class UnityWebRequestAsyncOperation { }

    public sealed class UnityWebRequest : IDisposable
    {
        private static readonly HttpClient Browser = new(new HttpClientHandler { UseProxy = false });
        private static readonly string Origin = new Uri(Application.absoluteURL).GetLeftPart(UriPartial.Authority);

        private readonly string method;
        private readonly UploadHandler uploadHandler;
        private readonly Dictionary<string, string> requestHeaders = new();
        private readonly CancellationTokenSource abort = new();
        private Dictionary<string, string>? responseHeaders;
        private Task<Result>? fetch;

        public UnityWebRequest(string url, string method, DownloadHandler downloadHandler, UploadHandler uploadHandler)
        {
            this.url = url;
            this.method = method;
            this.downloadHandler = downloadHandler;
            this.uploadHandler = uploadHandler;
            Made.Enqueue(this);
        }

        public enum Result
        {
            InProgress,
            Success,
            ConnectionError,
            ProtocolError,
            DataProcessingError,
        }

        /// <summary>Not Unity's: every request, for tests to read.</summary>
        public static ConcurrentQueue<UnityWebRequest> Made { get; } = new();

        /// <summary>Not Unity's: whether the player's settings forbid http://.</summary>
        public static bool ForbidsHttp { get; set; }

        /// <summary>Not Unity's.</summary>
        public bool IsDisposed => abort.IsCancellationRequested;

        public string url { get; }

        public DownloadHandler downloadHandler { get; }

        public long responseCode { get; private set; }

        public bool isDone => result != Result.InProgress;

        public Result result =>
            IsDisposed ? throw new ObjectDisposedException(url) : fetch is { IsCompleted: true } ? fetch.Result : Result.InProgress;

        public void SetRequestHeader(string name, string value) =>
            requestHeaders[name] = fetch is null ? value : throw new InvalidOperationException("the request was sent");

        public UnityWebRequestAsyncOperation SendWebRequest()
        {
            if (ForbidsHttp && url.StartsWith("http:", StringComparison.Ordinal))
            {
                throw new InvalidOperationException("Insecure connection not allowed");
            }

            fetch = fetch is null ? Task.Run(FetchAsync) : throw new InvalidOperationException("the request was sent");
            return new UnityWebRequestAsyncOperation();
        }

        /// <summary>Null if there are none.</summary>
        public Dictionary<string, string>? GetResponseHeaders() => responseHeaders;

        public void Dispose() => abort.Cancel();

        private static string[] Listed(HttpResponseMessage response, string name) =>
            response.Headers.TryGetValues(name, out var values) ? string.Join(",", values).Replace(" ", "").Split(',') : Array.Empty<string>();

        private async Task<Result> FetchAsync()
        {
            try
            {
                await PreflightAsync();
                using var request = new HttpRequestMessage(new HttpMethod(method), url) { Content = new ByteArrayContent(uploadHandler.Payload) };
                foreach (var header in requestHeaders)
                {
                    _ = request.Headers.TryAddWithoutValidation(header.Key, header.Value)
                        || request.Content.Headers.TryAddWithoutValidation(header.Key, header.Value);
                }

                using var response = await SendAsync(request);
                var exposed = Listed(response, "Access-Control-Expose-Headers").Append("Content-Type");
                var visible = response.Headers.Concat(response.Content.Headers)
                    .Where(header => exposed.Contains(header.Key, StringComparer.OrdinalIgnoreCase))
                    .ToDictionary(header => header.Key, header => string.Join(", ", header.Value), StringComparer.OrdinalIgnoreCase);
                var body = await response.Content.ReadAsByteArrayAsync();
                responseHeaders = visible.Count > 0 ? visible : null;
                downloadHandler.data = body.Length > 0 ? body : null;
                responseCode = (long)response.StatusCode;
                return responseCode < 400 ? Result.Success : Result.ProtocolError;
            }
            catch (Exception)
            {
                responseCode = 500;
                return Result.ConnectionError;
            }
        }

        private async Task PreflightAsync()
        {
            using var request = new HttpRequestMessage(HttpMethod.Options, url);
            request.Headers.Add("Access-Control-Request-Method", method);
            request.Headers.Add("Access-Control-Request-Headers", string.Join(",", requestHeaders.Keys));
            using var response = await SendAsync(request);
            response.EnsureSuccessStatusCode();
            if (requestHeaders.Keys.Except(Listed(response, "Access-Control-Allow-Headers"), StringComparer.OrdinalIgnoreCase).Any())
            {
                throw new HttpRequestException("a header is not allowed");
            }
        }

        private async Task<HttpResponseMessage> SendAsync(HttpRequestMessage request)
        {
            request.Headers.Add("Origin", Origin);
            request.Headers.Add("Accept", "*/*");
            var response = await Browser.SendAsync(request, abort.Token);
            return Listed(response, "Access-Control-Allow-Origin").Contains(Origin) ? response : throw new HttpRequestException("the origin is not allowed");
        }
    }
}
