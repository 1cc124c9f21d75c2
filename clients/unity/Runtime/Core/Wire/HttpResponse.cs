#nullable enable

using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Text;

namespace Shichen
{
    /// <summary>
    /// An HTTP/1.1 response whose body is read as it arrives. Malformed bytes give an <see cref="InvalidDataException"/>,
    /// and too few an <see cref="EndOfStreamException"/>.
    /// </summary>
    internal sealed class HttpResponse
    {
        private const int LongestLine = 16 * 1024;
        private const int MaxHeaders = 100;
        private const int MaxInterimResponses = 10;

        private readonly Func<int> readInput;
        private readonly bool isChunked;

        // Bytes left in the chunk or the body. Null: the body ends when the connection does.
        private long? left;
        private bool isAfterChunk;
        private bool hasEnded;

        /// <summary>`readInput` gives the next byte, or -1 at the end.</summary>
        public HttpResponse(Func<int> readInput)
        {
            this.readInput = readInput;
            var interimResponses = 0;
            do
            {
                if (interimResponses > MaxInterimResponses)
                {
                    throw new InvalidDataException("the answer has too many interim responses");
                }

                interimResponses++;
                var statusLine = ReadLine().Split(' ');
                Status = statusLine.Length > 1 && statusLine[0].StartsWith("HTTP/1.", StringComparison.Ordinal)
                    ? ParseNumber(statusLine[1], NumberStyles.None)
                    : throw new InvalidDataException("the answer is not HTTP/1.1");
                Headers = ParseHeaders(ReadHeaderLines());
            }
            while (Status / 100 == 1);

            isChunked = HeaderHas("transfer-encoding", "chunked");
            left = isChunked ? 0
                : Headers.TryGetValue("content-length", out var length) ? ParseNumber(length, NumberStyles.None)
                : null;
        }

        /// <summary>One that a browser has read.</summary>
        public HttpResponse(int status, Dictionary<string, string> headers, byte[] body)
        {
            Status = status;
            Headers = headers;
            readInput = new MemoryStream(body).ReadByte;
        }

        public int Status { get; }

        public Dictionary<string, string> Headers { get; }

        /// <summary>Whether the connection ends with this response.</summary>
        public bool ClosesConnection => left is null || HeaderHas("connection", "close");

        public static Dictionary<string, string> ParseHeaders(IEnumerable<string> lines)
        {
            var headers = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);
            foreach (var line in lines)
            {
                if (line.IndexOf(':') is var colon and > 0)
                {
                    headers[line.Substring(0, colon)] = line.Substring(colon + 1).Trim();
                }
            }

            return headers;
        }

        public bool HeaderHas(string name, string text) =>
            Headers.TryGetValue(name, out var value) && value.IndexOf(text, StringComparison.OrdinalIgnoreCase) >= 0;

        /// <summary>The body's next byte, or -1 at its end.</summary>
        public int ReadByte()
        {
            if (left == 0 && isChunked && !hasEnded)
            {
                StartChunk();
            }

            if (left == 0)
            {
                return -1;
            }

            if (left is null)
            {
                return readInput();
            }

            left--;
            return ReadRequiredByte();
        }

        private static int ParseNumber(string text, NumberStyles style) =>
            int.TryParse(text, style, CultureInfo.InvariantCulture, out var number) && number >= 0
                ? number
                : throw new InvalidDataException("the answer has a malformed HTTP status or length");

        private void StartChunk()
        {
            if (isAfterChunk && ReadLine().Length > 0)
            {
                throw new InvalidDataException("the answer has a chunk that is longer than it says");
            }

            left = ParseNumber(ReadLine().Split(';')[0], NumberStyles.HexNumber);
            isAfterChunk = true;
            hasEnded = left == 0;
            if (hasEnded)
            {
                ReadHeaderLines();
            }
        }

        private List<string> ReadHeaderLines()
        {
            var lines = new List<string>();
            while (ReadLine() is { Length: > 0 } line)
            {
                if (lines.Count == MaxHeaders)
                {
                    throw new InvalidDataException("the answer has too many headers");
                }

                lines.Add(line);
            }

            return lines;
        }

        private string ReadLine()
        {
            var line = new StringBuilder();
            for (var next = ReadRequiredByte(); next != '\n'; next = ReadRequiredByte())
            {
                if (line.Length == LongestLine)
                {
                    throw new InvalidDataException("the answer has too long a line");
                }

                line.Append((char)next);
            }

            return line.ToString().TrimEnd('\r');
        }

        private int ReadRequiredByte() =>
            readInput() is var next and >= 0 ? next : throw new EndOfStreamException("the connection was closed");
    }
}
