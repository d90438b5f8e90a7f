// Three ways to find 2^exponent mod m for seven odd moduli, of which the first is the smallest.
// The exponent is at least 128. Each `residues` gives values from 0 to m - 1.

typedef unsigned long long u64;
typedef long long i64;
typedef unsigned int u32;

constexpr int TERMS = 7;
#define EACH_TERM(i) _Pragma("unroll") for (int i = 0; i < TERMS; i++)

__device__ inline u32 high_word(u64 x) { return x >> 32; }
__device__ inline u64 join(u32 high, u32 low) { return (u64)high << 32 | low; }
__device__ inline int bit_length(u64 x) { return 64 - __clzll(x); }

// a * b + addend. Written in C, this often becomes a full 64-bit multiplication.
__device__ inline u64 product(u32 a, u32 b, u64 addend = 0) {
    u64 result;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(result) : "r"(a), "r"(b), "l"(addend));
    return result;
}

// Makes the compiler keep a value in a register. It would otherwise work it out anew in every round of a loop.
__device__ inline u32 kept(u32 x) {
    asm volatile("" : "+r"(x));
    return x;
}

// 1/m mod 2^32. The first guess has five good bits, and each factor doubles them.
__device__ inline u32 inverse(u32 m) {
    u32 x = 3 * m ^ 2, error = 1 - m * x;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        x += x * error;
        error *= error;
    }
    return x;
}

// An exponent, as its leading bits and then the others one by one. Each of those stands for a
// squaring, with a doubling after it if the bit is set.
struct Ladder {
    int leading, steps;
    u64 bits;

    // Takes as many leading bits as stay within `limit`, which must be less than the exponent.
    __device__ Ladder(u64 exponent, int limit) {
        steps = bit_length(exponent) - bit_length(limit);
        steps += exponent >> steps > limit;
        leading = exponent >> steps;
        bits = exponent << (64 - steps);
    }

    __device__ u32 next() {
        u32 bit = bits >> 63;
        bits <<= 1;
        steps--;
        return bit;
    }
};

// Sets x below m and congruent to 2^exponent or its negative, for an exponent above the length of m[0].
// This is long division, 20 bits at a time. Single precision has each digit of the quotient to within
// 1/2 + 2^20 * 5 * 2^-24, which is less than 1, and the remainders are exact.
template <class Word> __device__ inline void small_power(const Word (&m)[TERMS], int exponent, Word (&x)[TERMS]) {
    int done = bit_length(m[0]) - 1;
    i64 remainder[TERMS];
    float reciprocal[TERMS];
    EACH_TERM(i) {
        remainder[i] = 1ll << done;
        reciprocal[i] = __fdividef(1, m[i]);
    }
#pragma unroll 1
    for (; done < exponent; done += 20) {
        int bits = min(exponent - done, 20);
        float scale = 1 << bits;
        EACH_TERM(i) {
            i64 digit = __float2int_rn(remainder[i] * reciprocal[i] * scale);
            remainder[i] = ((u64)remainder[i] << bits) - digit * (u64)m[i];
        }
    }
    EACH_TERM(i) x[i] = remainder[i] < 0 ? -remainder[i] : remainder[i];
}

// Moduli below 2^32: Montgomery's reduction by 2^32, three multiplications a squaring.
// A value that is about to be squared may have either sign. So absolute differences, one instruction
// each, keep it from exceeding m, where the usual method compares and corrects.
struct Narrow {
    typedef u32 Word;

    __device__ static void residues(const u32 (&m)[TERMS], u64 exponent, u32 (&x)[TERMS]) {
        Ladder ladder(exponent - 32, 31);
        small_power(m, 32 + ladder.leading, x);
        u32 inverses[TERMS];
        EACH_TERM(i) inverses[i] = kept(inverse(m[i]));

#pragma unroll 1
        while (ladder.steps > 1) {
            bool doubles = ladder.next();
            EACH_TERM(i) {
                u64 square = product(x[i], x[i]);
                x[i] = __usad(high_word(square), __umulhi((u32)square * inverses[i], m[i]), 0);
                if (doubles) x[i] = __usad(x[i], m[i] - x[i], 0);
            }
        }

        // The last step keeps the sign.
        bool doubles = ladder.next();
        EACH_TERM(i) {
            u64 square = product(x[i], x[i]);
            x[i] = difference(high_word(square), __umulhi((u32)square * inverses[i], m[i]), m[i]);
            if (doubles) x[i] = difference(x[i], m[i] - x[i], m[i]);
        }
    }

    __device__ static u32 difference(u32 a, u32 b, u32 m) { return a - b + (a < b ? m : 0); }
};

// Moduli below 2^52: Montgomery's reduction by 2^56, nine multiplications a squaring.
// Limbs of 28 bits let sums of products fit in 64 bits with no carries. Values stay below 4m with no
// corrections, because a squaring gives less than (4m)^2 / 2^56 + m < 2m.
struct Wide {
    typedef u64 Word;
    static constexpr int LIMB = 28;
    static constexpr u32 MASK = (1 << LIMB) - 1;

    __device__ static void residues(const u64 (&m)[TERMS], u64 exponent, u64 (&x)[TERMS]) {
        Ladder ladder(exponent - 2 * LIMB, 63);
        small_power(m, 2 * LIMB + ladder.leading, x);
        u32 negated_inverses[TERMS];
        EACH_TERM(i) negated_inverses[i] = kept(-inverse(m[i]));

#pragma unroll 1
        while (ladder.steps > 0) {
            u32 bit = ladder.next();
            EACH_TERM(i) x[i] = square(x[i], m[i], negated_inverses[i]) << bit;
        }

        EACH_TERM(i) {
            if (x[i] >= 2 * m[i]) x[i] -= 2 * m[i];
            if (x[i] >= m[i]) x[i] -= m[i];
        }
    }

    __device__ static u64 square(u64 x, u64 m, u32 negated_inverse) {
        u32 x0 = x & MASK, x1 = x >> LIMB, m0 = m & MASK, m1 = m >> LIMB;
        u64 column = product(x0, x0);
        u32 q = (u32)column * negated_inverse & MASK;
        column = product(q, m1, product(x0, 2 * x1, product(q, m0, column) >> LIMB));
        q = (u32)column * negated_inverse & MASK;
        return product(q, m1, product(x1, x1, product(q, m0, column) >> LIMB));
    }
};

// Moduli below 2^48: double precision, five operations a squaring.
//
// A square is exactly `high + low`. The quotient q is high / m rounded to a whole number, and
// high - q * m is small enough to be exact. That rounding costs nothing: the operands are scaled so that
// q is subnormal, where doubles are whole multiples of 2^-1074, and GPUs handle those at full speed.
// An integer addition to the exponent field then restores the scale and does the doubling.
//
// If |x| <= 1.2m, then q is within 1/2 + 1.44m * 1.1 * 2^-52 < 0.6 of x^2 / m. So the remainder is
// within 0.6m, and within 1.2m again when doubled.
struct Float {
    typedef u64 Word;
    // Values are held times 2^-SCALE, so squares and remainders times 2^(-2 * SCALE).
    static constexpr int SCALE = 300, MODULUS_SCALE = 1074 - 2 * SCALE;

    __device__ static void residues(const u64 (&m)[TERMS], u64 exponent, u64 (&x)[TERMS]) {
        // The first quotient is at most 2^48, and so as accurate as the later ones.
        Ladder ladder(exponent, bit_length(m[0]) + 47);
        double first = power_of_two(ladder.leading - 2 * SCALE), modulus[TERMS], reciprocal[TERMS], value[TERMS];
        EACH_TERM(i) {
            modulus[i] = scaled_modulus(m[i]);
            reciprocal[i] = reciprocal_of(modulus[i]);
            value[i] = shift(reduce(first, modulus[i], reciprocal[i]), SCALE);
        }

#pragma unroll 1
        while (ladder.steps > 0) {
            int bits = SCALE + ladder.next();
            EACH_TERM(i) {
                double high = __dmul_rn(value[i], value[i]), low = __fma_rn(value[i], value[i], -high);
                value[i] = shift(__dadd_rn(reduce(high, modulus[i], reciprocal[i]), low), bits);
            }
        }

        // In a sum with 1.5 * 2^52, a whole number shows in the low bits.
        double offset = 1.5 * power_of_two(52 - SCALE);
        EACH_TERM(i) {
            i64 whole = __double_as_longlong(__dadd_rn(value[i], offset)) - __double_as_longlong(offset);
            if (whole < 0) whole += 2 * m[i];
            x[i] = whole >= m[i] ? whole - m[i] : whole;
        }
    }

    __device__ static double reduce(double x, double modulus, double reciprocal) {
        return __fma_rn(-__dmul_rn(x, reciprocal), modulus, x);
    }

    __device__ static double power_of_two(int exponent) { return __hiloint2double((1023 + exponent) << 20, 0); }

    // x * 2^bits. Zero, which only m = 1 gives, becomes a number that vanishes in the next operation.
    __device__ static double shift(double x, int bits) {
        return __hiloint2double(__double2hiint(x) + (bits << 20), __double2loint(x));
    }

    __device__ static double scaled_modulus(u64 m) {
        double offset = power_of_two(52 + MODULUS_SCALE);
        return __longlong_as_double(__double_as_longlong(offset) | m) - offset;
    }

    // The hardware's guess has about 20 good bits. One step of third order leaves little but the last rounding.
    __device__ static double reciprocal_of(double x) {
        double guess;
        asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
        double error = __fma_rn(-x, guess, 1);
        return __fma_rn(guess, __fma_rn(error, error, error), guess);
    }
};
