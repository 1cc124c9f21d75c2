using System.Numerics;

namespace Shichen.Tests;

/// <summary>Any bytes give a right message or an InvalidDataException, in memory that their length bounds.</summary>
internal static class MessagePropertyTests
{
    // An exception with its stack trace is the most of it.
    private const long FixedAllocation = 64 * 1024;
    private const long AllocationPerByte = 64;

    public static void FieldsAreReadAsTheyWereWritten() => Property.Holds(random =>
    {
        var fields = random.ListOf(0, 8, () => (Field: (int)random.Between(1, (1 << 29) - 1), Number: random.Int64(), Text: random.Text()));
        var writer = new ProtoWriter();
        fields.ForEach(each => writer.Number(each.Field, each.Number).Text(each.Field, each.Text));

        var reader = new ProtoReader(writer.ToArray());
        foreach (var (field, number, text) in fields)
        {
            Check.That(reader.Next());
            Check.Equal(((ulong)field, (ulong)number), (reader.Field, reader.AsUInt64()));
            Check.That(reader.Next());
            Check.Equal(((ulong)field, text), (reader.Field, reader.AsString()));
        }

        Check.That(!reader.Next());
    });

    public static void ANumberIsReadExactlyOrRefused() => Property.Holds(random =>
    {
        var digits = random.ListOf(1, 11, () => (byte)random.Between(0, 0x7f));
        var number = digits.Select((digit, place) => (BigInteger)digit << (7 * place)).Aggregate(BigInteger.Add);
        var varint = digits.Select((digit, place) => place + 1 < digits.Count ? (byte)(digit | 0x80) : digit);
        var reader = new ProtoReader([1 << 3, .. varint]);
        if (digits.Count > 10 || number > ulong.MaxValue)
        {
            Check.Throws<InvalidDataException>(() => reader.Next());
            return;
        }

        Check.That(reader.Next());
        Check.Equal(number, reader.AsUInt64());
    });

    public static void AServerTimeIsReadExactly() => Property.Holds(random =>
    {
        var (time, stepId) = (RandomPlan.RandomTime(random), random.Int64());
        Check.Equal((time, (ulong)stepId), Responses.GetServerTime(ServerTimeResponse(time, stepId)));
    });

    public static void APlanGivesExactGameTime() => Property.Holds(random =>
    {
        var written = new RandomPlan(random);
        var read = Responses.WatchPlan(written.Response).Plan!;
        var time = RandomPlan.RandomTime(random);
        Check.Equal(written.Sent, read.Sent);
        Check.Equal(written.GameAt(time), (BigInteger)read.ToPlan(Labels.Builtin).Timeline.GameAt(time));
    });

    public static void LabelsGiveTheTextsThatWereSent() => Property.Holds(random =>
    {
        var written = new RandomLabels(random);
        var read = Responses.WatchPlan(written.Response).Labels!;
        var minute = (int)random.Between(0, GameTime.MinutesPerDay - 1);
        var period = RandomLabels.RandomPeriod(random);
        Check.Equal(written.Text(minute, period), read.Text(minute, period));
        Check.That(written.BranchNames.SequenceEqual(Enumerable.Range(0, Labels.BranchCount).Select(read.BranchName)));
    });

    public static void OfTwoPartsTheLastCountsAndDamageAfterThemIsSeen() => Property.Holds(random =>
    {
        var (plan, labels) = (new RandomPlan(random).Response, new RandomLabels(random).Response);
        Check.That(Responses.WatchPlan([.. labels, .. plan]) is (not null, null));
        Check.That(Responses.WatchPlan([.. plan, .. labels]) is (null, not null));
        Check.Throws<InvalidDataException>(() => Responses.WatchPlan([.. plan, .. labels.Take(random.Next(1, labels.Length))]));
    });

    public static void AnyBytesAreRefusedOrCanBeShown() => Property.Holds(random =>
    {
        var bytes = random.Bytes(40);
        IsAccepted(bytes, random);
        IsAccepted(new ProtoWriter().Delimited(random.OneOf(1, 2), bytes).ToArray(), random);
    });

    public static void ADamagedPlanIsRefusedOrCanBeShown() => CheckDamaged(random => new RandomPlan(random).Response);

    public static void DamagedLabelsAreRefusedOrCanBeShown() => CheckDamaged(random => new RandomLabels(random).Response);

    public static void ADamagedServerTimeIsRefusedOrCanBeShown() =>
        CheckDamaged(random => ServerTimeResponse(RandomPlan.RandomTime(random), random.Int64()));

    public static void AFloodOfLabelsIsRefusedBeforeItIsHeld()
    {
        var text = new ProtoWriter().Text(2, "a").ToArray();
        var label = new ProtoWriter().Delimited(3, text).ToArray();
        byte[][] floods = [Repeated(text), Repeated(label), new ProtoWriter().Delimited(3, Repeated(text)).ToArray()];
        foreach (var flood in floods)
        {
            var allocated = Allocations.During(() => Check.Throws<InvalidDataException>(() => LabelsMessage.Read(new ProtoReader(flood))));
            Check.That(allocated < flood.Length, $"{allocated} bytes are few");
        }

        static byte[] Repeated(byte[] field) => [.. Enumerable.Repeat(field, 100_000).SelectMany(bytes => bytes)];
    }

    private static byte[] ServerTimeResponse(long time, long stepId) =>
        new ProtoWriter().Delimited(1, RandomPlan.Timestamp(time)).Number(2, stepId).ToArray();

    private static void CheckDamaged(Func<Random, byte[]> makeResponse)
    {
        var outcomes = new HashSet<bool>();
        Property.Holds(random => outcomes.Add(IsAccepted(random.Mutated(makeResponse(random)), random)));
        Check.That(outcomes.Count == 2, "some are accepted, and some are refused");
    }

    // Gives the bytes to both readers, and what they accept to a follower that has a plan already.
    private static bool IsAccepted(byte[] response, Random random)
    {
        var earlier = Responses.WatchPlan(new RandomPlan(random).Response).Plan!;
        var tracker = new Tracker(0, default).WithPlan(earlier.ToPlan(Labels.Builtin), earlier.Sent, default);
        var isTime = IsRead(response, Responses.GetServerTime, out var time);
        if (isTime)
        {
            CheckReadings(tracker.WithRoundTrip(0, time.ServerTime, time.StepId, default), random);
        }

        var isPart = IsRead(response, ReadPart, out var part);
        if (part.Plan is { } plan)
        {
            CheckReadings(tracker.WithPlan(plan, part.Sent, default), random);
        }

        if (part.Labels is { } labels)
        {
            Check.That(labels.Text(0, Period.Night) is not null && labels.Text(GameTime.MinutesPerDay - 1, Period.Night) is not null);
            Check.That(labels.BranchName(Labels.BranchCount - 1) is not null);
        }

        return isTime || isPart;
    }

    private static (Plan? Plan, long Sent, Labels? Labels) ReadPart(byte[] response)
    {
        var (message, labels) = Responses.WatchPlan(response);
        return (message?.ToPlan(Labels.Builtin), message?.Sent ?? 0, labels);
    }

    private static bool IsRead<T>(byte[] response, Func<byte[], T> read, out T result)
        where T : struct
    {
        T? accepted = null;
        var allocated = Allocations.During(() =>
        {
            try
            {
                accepted = read(response);
            }
            catch (InvalidDataException)
            {
                // Any other exception fails the test.
            }
        });
        Check.That(allocated < FixedAllocation + (AllocationPerByte * response.Length), $"{allocated} bytes are few");
        result = accepted.GetValueOrDefault();
        return accepted.HasValue;
    }

    private static void CheckReadings(Tracker tracker, Random random)
    {
        foreach (var at in new[] { Nanos.Millisecond, random.Between(0, 365 * Nanos.Day) })
        {
            var now = tracker.ReadingAt(new DeviceTime(at, 0));
            Check.That(now is { Phase: >= 0 and < 1, DnFactor: >= 0 and <= 1, TimeScale: >= 0, Text.Length: > 0 });
            Check.That(now is { SunPitchDegrees: >= 0 and <= 70, MoonPitchDegrees: >= 0 and <= 60, ServerTime.Year: >= 1938 });
        }
    }
}
