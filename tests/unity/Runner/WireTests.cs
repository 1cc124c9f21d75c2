using System.Text;
using System.Text.Json;

namespace Shichen.Tests;

internal static class WireTests
{
    private const string Head = "HTTP/1.1 200 OK\r\nContent-Type: application/grpc-web+proto\r\n";

    private static readonly byte[] Time = new ProtoWriter().Time(1, 1_700_000_000_123_456_789).Number(2, -1).ToArray();

    private static readonly byte[] Body = [.. Frame(0, Time), .. Frame(0x80, Ascii("grpc-status: 0\r\n"))];

    public static void UnknownFieldsOfEveryTypeAreSkipped()
    {
        byte[] unknown = [.. new ProtoWriter().Number(900, -1).Text(901, "new").ToArray(), 0xf9, 0x07, .. new byte[8], 0xfd, 0x07, .. new byte[4]];
        Check.Equal((1_700_000_000_123_456_789, ulong.MaxValue), Responses.GetServerTime([.. unknown, .. Time, .. unknown]));
        Check.Equal((null, null), Responses.WatchPlan(unknown));
    }

    public static void EachWayOfFramingABodyIsRead()
    {
        byte[][] answers =
        [
            Chunked(Body),
            [.. Ascii($"HTTP/1.1 100 Continue\r\n\r\n{Head}content-length: {Body.Length}\r\n\r\n"), .. Body],
            [.. Ascii($"{Head}\r\n"), .. Body],
        ];
        Check.That(answers.All(answer => Open(answer).ReadOnlyMessage().SequenceEqual(Time)));
    }

    public static void AStatusAfterMessagesEndsTheStream()
    {
        var stream = Open(Chunked([.. Frame(0, Time), .. Frame(0x80, Ascii("grpc-status:5\r\ngrpc-message:it%20is%20gone\r\n"))]));
        Check.That(stream.ReadMessage() is not null);
        var status = Check.Throws<StatusException>(() => stream.ReadMessage());
        Check.Equal((ConnectionState.Refused, "it is gone"), (status.State, status.Message));
    }

    public static void AnOversizedAnswerIsRefusedBeforeItIsRead()
    {
        Check.Throws<InvalidDataException>(() => Open(Chunked([0, 0x7f, 0xff, 0xff, 0xff])).ReadMessage());
        Check.Throws<InvalidDataException>(() => Open(Ascii(Head + new string('x', 20_000))));
        Check.Throws<InvalidDataException>(() => Open(Ascii(Head + string.Concat(Enumerable.Repeat("a: b\r\n", 200)))));
    }

    public static void ADamagedPlanIsRefusedOrCanBeShown()
    {
        var labels = new Labels(1, new string[Labels.BranchCount], [0], [["text"]]);
        var tracker = new Tracker(0, default);
        Damage(Messages.PlanResponse(LastInTrace("eased-set", "plan")), bytes =>
        {
            if (Responses.WatchPlan(bytes).Plan is { } message)
            {
                tracker = tracker.WithPlan(message.ToPlan(labels), message.Sent, default);
                Check.That(tracker.ReadingAt(new DeviceTime(Nanos.Millisecond, 0)).Phase is >= 0 and < 1);
                Check.That(tracker.ReadingAt(new DeviceTime(Nanos.Day, 0)).Phase is >= 0 and < 1);
            }
        });
    }

    public static void DamagedLabelsAreRefusedOrCanBeShown() =>
        Damage(Messages.LabelsResponse(LastInTrace("labels-and-daylight", "labels")), bytes =>
        {
            var labels = Responses.WatchPlan(bytes).Labels ?? Labels.Builtin;
            Check.That(labels.Text(0, Period.Night) is not null && labels.Text(1_439, Period.Night) is not null);
        });

    public static void ADamagedHttpAnswerIsRefusedOrRead() =>
        Damage(Chunked(Body), bytes => Open(bytes).ReadOnlyMessage());

    // Any exception but those that say "malformed" fails the test.
    private static void Damage(byte[] whole, Action<byte[]> read)
    {
        const int Rounds = 20_000;
        var (random, refused) = (new Random(604), 0);
        for (var round = 0; round < Rounds; round++)
        {
            var bytes = whole[..(round % 4 == 0 ? random.Next(1, whole.Length) : whole.Length)];
            for (var flips = random.Next(1, 4); flips > 0; flips--)
            {
                bytes[random.Next(bytes.Length)] = (byte)random.Next(256);
            }

            try
            {
                read(bytes);
            }
            catch (Exception error) when (error is InvalidDataException or EndOfStreamException or StatusException)
            {
                refused++;
            }
        }

        Check.That(refused is > 0 and < Rounds);
    }

    private static GrpcWebResponse Open(byte[] answer) => new(new HttpResponse(new MemoryStream(answer)));

    private static byte[] Ascii(string text) => Encoding.ASCII.GetBytes(text);

    private static JsonElement LastInTrace(string trace, string kind)
    {
        var steps = TraceTests.ReadJson($"tests/traces/{trace}.json").GetProperty("steps").EnumerateArray();
        return steps.Last(step => step.TryGetProperty(kind, out _)).GetProperty(kind);
    }

    private static byte[] Frame(byte kind, byte[] content) => [kind, 0, 0, 0, checked((byte)content.Length), .. content];

    private static byte[] Chunked(byte[] body) =>
    [
        .. Ascii($"{Head}Transfer-Encoding: chunked\r\n\r\n"),
        .. body.Chunk(11).SelectMany(chunk => (byte[])[.. Ascii($"{chunk.Length:X};x=y\r\n"), .. chunk, .. Ascii("\r\n")]),
        .. Ascii("0\r\n\r\n"),
    ];
}
