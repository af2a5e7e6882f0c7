class QLockFile:
    def __init__(self, path):
        pass

    def setStaleLockTime(self, milliseconds):
        pass

    def tryLock(self, milliseconds):
        return True

    def unlock(self):
        pass


def __getattr__(name):
    return type(name, (), {})
