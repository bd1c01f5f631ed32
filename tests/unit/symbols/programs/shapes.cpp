// A library of C++ names, with one landing pad.
void may_throw();

namespace shapes {
struct Base {
    int sides;
};

struct Square : virtual Base {
    Square();
    int operator*() const;
    int operator[](int index) const;
    bool operator!() const;
    bool operator!=(int other) const;
};

Square::Square() {}
int Square::operator*() const {
    return sides;
}
int Square::operator[](int index) const {
    return sides + index;
}
bool Square::operator!() const {
    return !sides;
}
bool Square::operator!=(int other) const {
    return sides != other;
}

template <class T> T same(T value) {
    return value;
}
template int same(int);
template char *same(char *);

int guarded() {
    try {
        may_throw();
    } catch (...) {
        return 1;
    }
    return 0;
}
} // namespace shapes
